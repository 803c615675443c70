// A graph that is one loop of five rounds, and is launched three times. It runs only on a real GPU.

#include "../../../examples/cuda/support.hpp"

using namespace example;

__global__ void count_down(long long time, cudaGraphConditionalHandle goes_on, int* rounds) {
  take(time);
  cudaGraphSetConditional(goes_on, ++*rounds % 5 != 0 ? 1 : 0);
}

int main() {
  int* rounds = nullptr;
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  CHECK(cudaMalloc(&rounds, sizeof(int)));
  CHECK(cudaMemset(rounds, 0, sizeof(int)));
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaGraphCreate(&graph, 0));

  cudaGraphNodeParams loop{};
  loop.type = cudaGraphNodeTypeConditional;
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  CHECK(cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1, cudaGraphCondAssignDefault));
  cudaGraphNode_t node = nullptr;
  CHECK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop));
  CHECK(cudaStreamBeginCaptureToGraph(stream, loop.conditional.phGraph_out[0], nullptr, nullptr, 0,
                                      cudaStreamCaptureModeGlobal));
  count_down<<<1, 1, 0, stream>>>(lasting(2ms), loop.conditional.handle, rounds);
  CHECK(cudaStreamEndCapture(stream, nullptr));

  cudaGraphExec_t runnable = nullptr;
  CHECK(cudaGraphInstantiate(&runnable, graph));
  for (int launch = 0; launch < 3; ++launch) {
    CHECK(cudaGraphLaunch(runnable, stream));
    CHECK(cudaStreamSynchronize(stream));
  }
}
