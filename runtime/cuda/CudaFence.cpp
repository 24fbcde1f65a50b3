#include "runtime/cuda/CudaFence.h"

#include "runtime/cuda/CallerStream.h"

namespace sluice::runtime::cuda {
namespace {

std::thread::id threadOf(cudaStream_t stream) {
  return stream == cudaStreamPerThread ? std::this_thread::get_id() : std::thread::id();
}

} // namespace

CudaFence::~CudaFence() {
  Device::Scope scope(device);
  for (const Loan &loan : std::span(loans).first(loanCount))
    cudaEventSynchronize(loan.returned.get());
  loans.clear();
  end.reset();
}

void CudaFence::wait() {
  Device::Scope scope(device);
  SLUICE_CUDA_CALL(cudaEventSynchronize, end.get());
}

bool CudaFence::isDone() {
  Device::Scope scope(device);
  cudaError_t error = cudaEventQuery(end.get());
  if (error != cudaErrorNotReady)
    check(error, "cudaEventQuery");
  return error == cudaSuccess;
}

void CudaFence::lend(void *stream) {
  Device::Scope scope(device);
  cudaStream_t handle = callerStreamOf(stream);
  bool isCapturing = captureStateOf(handle).graph != nullptr;
  // A capture cannot wait for work outside it, and orders the nodes inside it by itself.
  if (!isCapturing)
    SLUICE_CUDA_CALL(cudaStreamWaitEvent, handle, end.get());
  else if (!isReplayed)
    wait();
  auto isSame = [&](const Loan &loan) {
    return loan.stream == handle && loan.thread == threadOf(handle);
  };
  if (isCapturing || std::ranges::any_of(std::span(loans).first(loanCount), isSame))
    return;
  if (loanCount == loans.size())
    loans.push_back({.thread = {}, .returned = createEvent()});
  Loan &loan = loans[loanCount++];
  loan = {handle, threadOf(handle), std::move(loan.returned)};
}

void CudaFence::endLoans() noexcept {
  if (!wasLent())
    return;
  Device::Scope scope(device);
  for (Loan &loan : std::span(loans).first(loanCount)) {
    if (loan.state != Loan::Open)
      continue;
    // A stream that is now capturing would put the event in its graph.
    cudaStreamCaptureStatus status;
    bool isMarked = loan.thread == threadOf(loan.stream) &&
                    cudaStreamIsCapturing(loan.stream, &status) == cudaSuccess &&
                    status == cudaStreamCaptureStatusNone &&
                    cudaEventRecord(loan.returned.get(), loan.stream) == cudaSuccess;
    loan.state = isMarked ? Loan::Marked : Loan::Lost;
  }
}

bool CudaFence::reclaim(cudaStream_t stream) {
  bool areAllMarked = true;
  for (const Loan &loan : std::span(loans).first(loanCount)) {
    areAllMarked &= loan.state == Loan::Marked;
    SLUICE_CUDA_CALL(cudaStreamWaitEvent, stream, loan.returned.get());
  }
  loanCount = 0;
  return areAllMarked;
}

} // namespace sluice::runtime::cuda
