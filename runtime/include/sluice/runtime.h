/* Loads compiled Sluice programs (.slx) and runs them on the CPU or on a CUDA GPU.
 *
 * A function that returns a status writes its outputs only on success. After a failure,
 * sluice_last_error() has the message, and every handle stays usable unless the status is
 * SLUICE_DEVICE_FAILURE. No function prints, aborts or throws. Unless a function says so, it
 * does not wait for the device. A function that you pass in must not throw.
 *
 * A binary that was built with this header works with every later library. Those may add functions,
 * enum values, and fields at the end of a struct that says so. No other struct changes. */

#ifndef SLUICE_RUNTIME_H
#define SLUICE_RUNTIME_H

#include <dlpack/dlpack.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SLUICE_API __attribute__((visibility("default")))

/* In C++, only a fixed type lets an enum hold the values that a later library adds. */
#ifdef __cplusplus
#define SLUICE_ENUM_TYPE : int32_t
#else
#define SLUICE_ENUM_TYPE
#endif

/* Every status but SLUICE_OK is a failure. */
typedef enum sluice_status SLUICE_ENUM_TYPE {
  SLUICE_OK = 0,
  /* The caller broke a rule of this header, or arguments do not fit the program. */
  SLUICE_INVALID_ARGUMENT = 1,
  /* Not a .slx file, a damaged one, or one of a later version. */
  SLUICE_INVALID_PROGRAM = 2,
  /* The program refused its data: an id out of range, say. No later state update has happened. */
  SLUICE_CHECK_FAILED = 3,
  /* No such device, no driver, a missing library, or no code for this processor. */
  SLUICE_UNAVAILABLE = 4,
  /* Also when a call would pass the memory limit that the program was compiled with. */
  SLUICE_OUT_OF_MEMORY = 5,
  /* The context and its results are fit only to be released. */
  SLUICE_DEVICE_FAILURE = 6,
  /* A callback of the caller's did not return 0. No later state update has happened. */
  SLUICE_CALLBACK_FAILED = 7
} sluice_status;

/* The message of this thread's last failure. Valid until the thread's next failure. */
SLUICE_API const char *sluice_last_error(void);

/* Values ---------------------------------------------------------------------------------------*/

typedef enum sluice_storage SLUICE_ENUM_TYPE {
  SLUICE_DENSE = 0,
  SLUICE_ROW_SPARSE = 1,
  SLUICE_CSR = 2
} sluice_storage;

#undef SLUICE_ENUM_TYPE

/* A view of an argument or a result; it owns nothing. Tensors are packed in row-major order, and
 * aligned to their element, or to one part of a complex element. Indices and offsets have the
 * parameter's `index_dtype`. A bool has DLPack's type code 6 and 8 bits. */
typedef struct sluice_value {
  sluice_storage storage;
  /* Dense: the tensor. Row-sparse: the stored rows. CSR: the stored entries. */
  DLTensor values;
  /* Row-sparse: the ids of the stored rows, ascending. CSR: the column of each entry. */
  DLTensor indices;
  /* CSR: where each row starts, and one more for the end. */
  DLTensor offsets;
  /* The size of the axis that `indices` points into: all rows, or all columns. */
  int64_t index_limit;
} sluice_value;

/* An argument or a result, as the program declares it. It may gain fields. */
typedef struct sluice_parameter {
  const char *name;
  sluice_storage storage;
  DLDataType dtype;
  /* Of a sparse value's indices and offsets: int64, or int32 for a CSR argument that says so. */
  DLDataType index_dtype;
  int32_t rank;
  /* -1 stands for any size. A sparse value has the shape that it would have if it were dense. */
  const int64_t *shape;
  /* The program updates this argument in place. */
  uint8_t is_state;
  /* It lives in host memory, which on a GPU context is pinned. */
  uint8_t on_host;
} sluice_parameter;

/* Programs -------------------------------------------------------------------------------------*/

/* Immutable; any number of threads may share one. */
typedef struct sluice_program sluice_program;

/* Verifies and copies a .slx file. It holds native code: trust it as you would a shared library. */
SLUICE_API sluice_status sluice_program_load(const void *bytes, size_t size,
                                             sluice_program **program);

/* Contexts made from it stay valid. Like every release function, it accepts null. */
SLUICE_API void sluice_program_release(sluice_program *program);

/* These never fail. A null program has nothing. */
SLUICE_API size_t sluice_program_argument_count(const sluice_program *program);
SLUICE_API size_t sluice_program_result_count(const sluice_program *program);
SLUICE_API size_t sluice_program_callback_count(const sluice_program *program);

/* Owned by the program. Null when `index` is out of range. */
SLUICE_API const sluice_parameter *sluice_program_argument(const sluice_program *program,
                                                           size_t index);
SLUICE_API const sluice_parameter *sluice_program_result(const sluice_program *program,
                                                         size_t index);
SLUICE_API const char *sluice_program_callback_name(const sluice_program *program, size_t index);

/* Devices; any thread may call these -----------------------------------------------------------*/

/* 0 when there is no GPU, no driver, or no CUDA support in this build. A process that was forked
 * from one that had used CUDA cannot use a GPU. */
SLUICE_API int32_t sluice_cuda_device_count(void);

/* The compute capability of a GPU: 90 for sm_90. */
SLUICE_API sluice_status sluice_cuda_architecture(int32_t device, int32_t *architecture);

/* For callers with no allocator of their own. `device` is kDLCPU, kDLCUDA, or kDLCUDAHost for
 * pinned memory. Freeing may wait for the device. */
SLUICE_API sluice_status sluice_memory_allocate(DLDevice device, size_t size, void **memory);
SLUICE_API void sluice_memory_free(DLDevice device, void *memory);

/* Blocks until the bytes have landed. Does not wait for calls that are still running. The two
 * ranges must not overlap. */
SLUICE_API sluice_status sluice_memory_copy(DLDevice target_device, void *target,
                                            DLDevice source_device, const void *source,
                                            size_t size);

/* Contexts -------------------------------------------------------------------------------------*/

/* A program on one device, with its arena, streams and graphs. For one thread at a time.
 * Its calls run in the order in which they were made. */
typedef struct sluice_context sluice_context;

/* The results of one call. They outlive later calls and the context. For one thread at a time. */
typedef struct sluice_results sluice_results;

/* It may gain fields, for each of which 0 means what happens now. */
typedef struct sluice_context_options {
  /* sizeof(sluice_context_options). Zero every field that you do not set. */
  size_t size;
  /* kDLCPU or kDLCUDA. */
  DLDevice device;
  /* Launch kernels one by one instead of replaying a CUDA graph. The host then reads back the flag
   * of each branch and loop that a graph would keep on the GPU, and waits for it. */
  uint8_t disable_graphs;
  /* For tests, on the CPU only; 0 is off. Work is delayed and reordered as far as the program's
   * waits allow, and fresh memory is poisoned, so that a missing wait gives a wrong answer. The
   * order depends on the seed alone: work runs on one thread, and only while that waits for it. */
  uint64_t adversary_seed;
} sluice_context_options;

/* Loads the program's kernels and constants on the device, and may wait for that. */
SLUICE_API sluice_status sluice_context_create(const sluice_program *program,
                                               const sluice_context_options *options,
                                               sluice_context **context);

/* Waits for the context's calls. */
SLUICE_API void sluice_context_release(sluice_context *context);

/* Sets an argument for the calls that follow. The description is copied and the memory borrowed:
 * it must stay valid, and unchanged by others, until those calls have finished. A call refuses a
 * state argument that overlaps another argument. */
SLUICE_API sluice_status sluice_context_bind(sluice_context *context, size_t index,
                                             const sluice_value *value);

/* The body of a graph.callback. It runs on the thread that makes the call, and may use the API, but
 * not this context. The tensors are packed, in host memory, and valid until it returns. It must
 * leave the operands as they are, fill the results, and return 0; anything else ends the step. */
typedef int (*sluice_callback)(void *user, const DLTensor *operands, size_t operand_count,
                               const DLTensor *results, size_t result_count);

/* Sets the callback of this name for the calls that follow. `user` is borrowed. */
SLUICE_API sluice_status sluice_context_set_callback(sluice_context *context, const char *name,
                                                     sluice_callback callback, void *user);

/* Runs one step, and blocks until its results are ready. The arguments must be ready on entry. */
SLUICE_API sluice_status sluice_context_run(sluice_context *context, sluice_results **results);

/* Starts one step, and returns without waiting unless the program has a host sync or a host op, the
 * step needs new memory or a new plan of cuBLASLt or cuFFT, or the device is thousands of kernels
 * behind. Host ops run within this function, after the work that the step follows. On a GPU, the
 * step follows the earlier work on `stream`, a cudaStream_t, and later work there follows the step;
 * null is the legacy default stream. On the CPU, `stream` must be null. A check that fails on the
 * device surfaces in sluice_results_wait.
 *
 * If `stream` is being captured, nothing runs: the step's nodes join the caller's graph, at the
 * bound addresses. That graph keeps the step's code, arena and results for as long as it or an
 * executable of it lives, and each replay writes the same results again. A program with a host sync
 * or a host op is refused, and the capture stays valid. A failure that leaves part of the step in
 * the graph breaks the capture. */
SLUICE_API sluice_status sluice_context_enqueue(sluice_context *context, void *stream,
                                                sluice_results **results);

/* Right after a call, even one that failed, and on its thread, hands over what owns its arguments.
 * `release(owner)` is called once, when the call can no longer touch them: from within this
 * function or sluice_context_release. If this function fails, the owner stays the caller's.
 *
 * What a captured call holds, its owner included, outlives the caller's graph until the next use of
 * one of those two functions, with any context. That use frees memory, and so may wait. */
SLUICE_API sluice_status sluice_context_keep(sluice_context *context, void *owner,
                                             void (*release)(void *owner));

/* For callers that release results unseen: returns, once, the latest failed check of the context's
 * calls and replays, unless a wait for its results has returned it. With `wait`, it first waits for
 * the calls, though not for replays. Without, it waits for them only if it finds a failure. */
SLUICE_API sluice_status sluice_context_check(sluice_context *context, uint8_t wait);

/* A kernel, a copy or a callback of one step, valid until the sink returns. It may gain fields. */
typedef struct sluice_span {
  /* The source ops that it stems from, and their place. */
  const char *name;
  const char *location;
  /* The function that ran. Its name may differ between releases. */
  const char *kernel;
  /* The plan's stream, or -1 for the host. */
  int32_t stream;
  /* In nanoseconds, from the start of the step. */
  int64_t start;
  int64_t duration;
} sluice_span;

/* Like sluice_context_run, but launches and times the kernels one by one, and then gives each to
 * `sink` on this thread, in the order of their starts. */
SLUICE_API sluice_status sluice_context_profile(sluice_context *context,
                                                void (*sink)(void *user, const sluice_span *span),
                                                void *user, sluice_results **results);

/* Results --------------------------------------------------------------------------------------*/

/* Blocks until the step has finished, and returns its status. For a captured call, that is the
 * latest replay to have been launched. */
SLUICE_API sluice_status sluice_results_wait(sluice_results *results);

/* Waits likewise, then describes a result with its exact shape. Valid until the release; the shapes
 * of a captured call only until the next sluice_results_get of this index. */
SLUICE_API sluice_status sluice_results_get(sluice_results *results, size_t index,
                                            sluice_value *value);

/* A result whose step may still be running. */
typedef struct sluice_pending {
  /* Sizes that depend on the data stand at their capacity. The elements are packed by the live
   * sizes, so if only the first axis is such a size, the live rows lead the buffer. */
  sluice_value value;
  /* For each axis, and for sparse storage once more for the stored count: null if the size above is
   * exact, or else where the step leaves the live size, in memory that the device can read. */
  const int64_t *const *counts;
  /* The call was captured, so each replay changes the contents and the counts. */
  uint8_t is_captured;
} sluice_pending;

/* Describes a result at once. Work that follows the step may read the memory and the counts. They
 * hold nothing of use if a check has failed, but stay in bounds. Valid until the release. */
SLUICE_API sluice_status sluice_results_peek(sluice_results *results, size_t index,
                                             sluice_pending *pending);

/* Lends the results to a cudaStream_t, which must exist until their release. Its later work follows
 * the step, and whatever it has queued by the release comes before any reuse of the memory. On the
 * CPU, `stream` must be null, and this waits. */
SLUICE_API sluice_status sluice_results_lend(sluice_results *results, void *stream);

/* Lets the context's later calls reuse the memory; until then nothing overwrites it. Work of yours
 * that reads it must have finished, or be on a stream that it was lent to, or be ahead of those
 * calls on their stream. Once the context is gone, this frees memory, and so may wait. */
SLUICE_API void sluice_results_release(sluice_results *results);

#ifdef __cplusplus
}
#endif

#endif
