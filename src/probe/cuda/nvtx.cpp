// The tool that NVTX loads from NVTX_INJECTION64_PATH. It needs neither CUPTI nor a driver.

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <cwchar>

#include "probe/regions/marks.hpp"
#include "probe/session.hpp"

// The handle of a domain or of a registered string is its text in the catalogue.

namespace hetscope::probe::cuda {
namespace {

using format::Sign;

constinit thread_local int depth [[gnu::tls_model("initial-exec")]] = 0;
std::atomic<nvtxRangeId_t> last_range = 0;

EntryId text_of(const char* text) {
  return intern_text(text);
}

/// In UTF-8, whatever the program's locale.
EntryId text_of(const wchar_t* text) {
  PathBuffer bytes;
  for (const wchar_t wide : std::wstring_view{text != nullptr ? text : L""}) {
    const auto code = std::bit_cast<std::uint32_t>(wide);
    const auto put = [&](std::uint32_t byte) {
      bytes << std::string_view{std::array{static_cast<char>(byte)}.data(), 1};
    };
    unsigned rest = unsigned{code >= 0x80} + unsigned{code >= 0x800} + unsigned{code >= 0x10000};
    put(rest == 0 ? code : (0xFF80U >> rest) | code >> (6 * rest));
    while (rest-- > 0) put(0x80U | (code >> (6 * rest) & 0x3FU));
  }
  return intern_text(bytes.view());
}

EntryId text_of(const nvtxEventAttributes_t* event) {
  if (event == nullptr) return EntryId::none;
  switch (event->messageType) {
    case NVTX_MESSAGE_TYPE_ASCII: return text_of(event->message.ascii);
    case NVTX_MESSAGE_TYPE_UNICODE: return text_of(event->message.unicode);
    case NVTX_MESSAGE_TYPE_REGISTERED: return static_cast<EntryId>(address_of(event->message.registered));
    default: return EntryId::none;
  }
}

template <class Name>
int push_in(nvtxDomainHandle_t domain, Name name) {
  mark(Sign::begin_range, key_of(Marker::nvtx_domain, address_of(domain)), entry(text_of(name)).key());
  return depth++;
}

int pop_in(nvtxDomainHandle_t domain) {
  mark(Sign::end, key_of(Marker::nvtx_domain, address_of(domain)));
  return depth > 0 ? --depth : NVTX_FAIL;
}

template <class Name>
nvtxRangeId_t start(Name name) {
  const nvtxRangeId_t id = ++last_range;
  mark(Sign::begin_range, key_of(Marker::nvtx_range, id), entry(text_of(name)).key());
  return id;
}

void end(nvtxRangeId_t id) {
  mark(Sign::end_anywhere, key_of(Marker::nvtx_range, id));
}

template <class Name>
int push(Name name) {
  return push_in(nullptr, name);
}

template <class Name>
nvtxDomainHandle_t create_domain(Name name) {
  return std::bit_cast<nvtxDomainHandle_t>(field(text_of(name)));
}

template <class Name>
nvtxStringHandle_t register_string(nvtxDomainHandle_t /*domain*/, Name name) {
  return std::bit_cast<nvtxStringHandle_t>(field(text_of(name)));
}

/// One of NVTX's tables of functions. Those that are left out do nothing.
class Table {
 public:
  Table(const NvtxExportTableCallbacks& tables, NvtxCallbackModule module) {
    if (tables.GetModuleFunctionTable(module, &slots_, &size_) == 0) size_ = 0;
  }

  template <class Function>
  void set(unsigned id, std::type_identity_t<Function> function) const {
    if (id < size_ && slots_[id] != nullptr) *slots_[id] = std::bit_cast<NvtxFunctionPointer>(function);
  }

 private:
  NvtxFunctionTable slots_ = nullptr;
  unsigned size_ = 0;
};

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
  const auto* tables = static_cast<const NvtxExportTableCallbacks*>(get_table(NVTX_ETID_CALLBACKS));
  if (tables == nullptr || this_thread() == nullptr) return 0;
  const Table core{*tables, NVTX_CB_MODULE_CORE};
  const Table domains{*tables, NVTX_CB_MODULE_CORE2};
#define HETSCOPE_CORE(name, ...) core.set<nvtx##name##_impl_fntype>(NVTX_CBID_CORE_##name, __VA_ARGS__)
#define HETSCOPE_DOMAINS(name, ...) domains.set<nvtx##name##_impl_fntype>(NVTX_CBID_CORE2_##name, __VA_ARGS__)
  HETSCOPE_CORE(RangePushA, push);
  HETSCOPE_CORE(RangePushW, push);
  HETSCOPE_CORE(RangePushEx, push);
  HETSCOPE_CORE(RangePop, [] { return pop_in(nullptr); });
  HETSCOPE_CORE(RangeStartA, start);
  HETSCOPE_CORE(RangeStartW, start);
  HETSCOPE_CORE(RangeStartEx, start);
  HETSCOPE_CORE(RangeEnd, end);
  HETSCOPE_DOMAINS(DomainCreateA, create_domain);
  HETSCOPE_DOMAINS(DomainCreateW, create_domain);
  HETSCOPE_DOMAINS(DomainRegisterStringA, register_string);
  HETSCOPE_DOMAINS(DomainRegisterStringW, register_string);
  HETSCOPE_DOMAINS(DomainRangePushEx, push_in);
  HETSCOPE_DOMAINS(DomainRangePop, pop_in);
  HETSCOPE_DOMAINS(DomainRangeStartEx,
                   [](nvtxDomainHandle_t, const nvtxEventAttributes_t* event) { return start(event); });
  HETSCOPE_DOMAINS(DomainRangeEnd, [](nvtxDomainHandle_t, nvtxRangeId_t id) { end(id); });
#undef HETSCOPE_CORE
#undef HETSCOPE_DOMAINS
  return 1;
}

}  // namespace hetscope::probe::cuda
