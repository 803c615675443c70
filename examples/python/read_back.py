"""Each step reads the whole field back from an OpenCL device. The fix is to read it once, at the end."""

import numpy as np
import pyopencl as cl
from support import FIXED, timed

SIZE = 1 << 24
SOURCE = """kernel void relax(global float* field) {
  float value = field[get_global_id(0)];
  for (int i = 0; i < 200; ++i) value = 0.99f * value + 0.01f;
  field[get_global_id(0)] = value;
}"""


def simulate(steps: int) -> float:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    relax = cl.Program(context, SOURCE).build().relax
    field = np.ones(SIZE, np.float32)
    on_device = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=field)
    for step in timed(range(steps)):
        relax(queue, (SIZE // 2048,), None, on_device)
        if not FIXED or step in (0, steps - 1):
            cl.enqueue_copy(queue, field, on_device)
    return float(field[0])


if __name__ == "__main__":
    simulate(300)
