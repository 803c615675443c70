// Compiles only if the probe's layout of a CPython release is that of the headers with which it is compiled.

#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe_structs.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif

#include <cstddef>

#include "probe/python/layout.hpp"

using namespace hetscope::probe::python;
constexpr Layout layout = layouts.at(PY_MINOR_VERSION - 10);

static_assert(layout.minor_version == PY_MINOR_VERSION);
static_assert(next_thread_offset == offsetof(PyThreadState, next));
static_assert(type_offset == offsetof(PyObject, ob_type));
static_assert(type_name_offset == offsetof(PyTypeObject, tp_name));
static_assert(length_offset == offsetof(PyASCIIObject, length) &&
              length_offset == offsetof(PyVarObject, ob_size));
static_assert(hash_offset == offsetof(PyASCIIObject, hash));
static_assert(string_state_offset == offsetof(PyASCIIObject, state));
static_assert(bytes_offset == offsetof(PyBytesObject, ob_sval));
static_assert(layout.thread_id == offsetof(PyThreadState, thread_id));
static_assert(layout.first_line == offsetof(PyCodeObject, co_firstlineno));
static_assert(layout.file == offsetof(PyCodeObject, co_filename) &&
              layout.file + 8 == offsetof(PyCodeObject, co_name));
static_assert(layout.line_table == offsetof(PyCodeObject, co_linetable));
static_assert(layout.ascii_text == sizeof(PyASCIIObject) &&
              layout.wide_text == sizeof(PyCompactUnicodeObject));

#if PY_MINOR_VERSION == 10
static_assert(layout.frame == offsetof(PyThreadState, frame) &&
              layout.outer_cframe == offsetof(CFrame, previous));
static_assert(layout.code == offsetof(PyFrameObject, f_code) &&
              layout.caller == offsetof(PyFrameObject, f_back));
static_assert(layout.instruction == offsetof(PyFrameObject, f_lasti));
static_assert(layout.qualified_name == offsetof(PyCodeObject, co_name));
#else
static_assert(layout.caller == offsetof(_PyInterpreterFrame, previous));
static_assert(layout.qualified_name == offsetof(PyCodeObject, co_qualname));
static_assert(layout.bytecode == offsetof(PyCodeObject, co_code_adaptive));
#endif

#if PY_MINOR_VERSION <= 12
static_assert(layout.cframe == offsetof(PyThreadState, cframe));
#else
static_assert(layout.frame == offsetof(PyThreadState, current_frame));
static_assert(layout.code == offsetof(_PyInterpreterFrame, f_executable));
static_assert(layout.instruction == offsetof(_PyInterpreterFrame, instr_ptr));
#endif

#if PY_MINOR_VERSION == 11 || PY_MINOR_VERSION == 12
static_assert(layout.frame_of_cframe == offsetof(_PyCFrame, current_frame));
static_assert(layout.code == offsetof(_PyInterpreterFrame, f_code));
static_assert(layout.instruction == offsetof(_PyInterpreterFrame, prev_instr));
#endif

#if PY_MINOR_VERSION == 11
static_assert(layout.outer_cframe == offsetof(_PyCFrame, previous) &&
              layout.is_entry == offsetof(_PyInterpreterFrame, is_entry));
#elif PY_MINOR_VERSION >= 12
static_assert(layout.owner == offsetof(_PyInterpreterFrame, owner) &&
              owned_by_loop == FRAME_OWNED_BY_FRAME_OBJECT + 1);
#endif
