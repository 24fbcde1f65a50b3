#pragma once

#include "sluice/builder/options.h"
#include "sluice/compiler.h"

#include <cstddef>
#include <functional>
#include <span>

namespace sluice::builder {

/// Writes a program, op by op, with NumPy's broadcasting and promotion. `source()` gives its text
/// for `sluice::compile`. One thread at a time may use a graph.
///
/// - A size is any integer scalar, and a shape is a list of them. Sizes that come from `dim` cost
///   no host sync.
/// - An axis broadcasts if its size is a static 1, or if a slice such as `:1` made it. Other axes
///   that meet must be equal, which is checked at run time if one is dynamic.
/// - An op that is used wrongly adds nothing to the program, sets `error()` and gives invalid
///   values. So does every later op, until `clearError()`.
/// - docs/ops.md describes the ops that have no comment here.
class [[gnu::visibility("default")]] Graph {
public:
  explicit Graph(std::string name = "main", const Location &at = {});
  Graph(Graph &&) noexcept;
  Graph &operator=(Graph &&) noexcept;
  ~Graph();

  // The program

  /// Names must differ among arguments and results. An empty one is made up.
  Value argument(std::string name, const Type &type, Place place = Place::Device0,
                 const Location &at = {});
  void result(std::string name, const Value &value, Place place = Place::Device0,
              const Location &at = {});
  /// Absent while there is an error.
  std::optional<std::string> source() const;
  const std::optional<Diagnostic> &error() const;
  void clearError();
  /// While set, it stands in for the `at` of every op. For front ends of other languages.
  void setLocation(std::optional<Location> location);
  /// Where later ops run; with none, they follow their operands. Returns the previous setting.
  std::optional<Place> setPlace(std::optional<Place> place);
  /// The same dense value, in another place.
  Value transfer(const Value &x, Place place, const Location &at = {});

  // Sizes and new arrays

  /// A weak integer, and a literal if the axis is static.
  Value dim(const Value &x, int64_t axis, const Location &at = {});
  Values shape(const Value &x, const Location &at = {});
  /// `x` is a size, or else an array whose `axis` is meant.
  Value assumeBound(const Value &x, const Value &limit, int64_t axis = 0, const Location &at = {});
  /// `bytes` are the elements in row-major order, and are copied. A Bool takes one byte.
  Value constant(DType dtype, const std::vector<int64_t> &shape, std::span<const std::byte> bytes,
                 const Location &at = {});
  Value full(const Values &shape, const Value &fill, DType dtype, const Location &at = {});
  /// Int64 if all three are integers, and else Float64, unless `dtype` is given.
  Value arange(const Value &start, const Value &stop, const Value &step = 1,
               std::optional<DType> dtype = {}, const Location &at = {});

  // Dense math

  /// Row-sparse and CSR values take the ops that keep a zero, which apply to what is stored.
  Value unary(Unary op, const Value &x, const Location &at = {});
  /// Also adds, subtracts and multiplies two row-sparse values, adds one to a dense value, and
  /// multiplies or divides a sparse value by a scalar.
  Value binary(Binary op, const Value &x, const Value &y, const Location &at = {});
  Value where(const Value &condition, const Value &x, const Value &y, const Location &at = {});
  Value clip(const Value &x, const std::optional<Value> &low, const std::optional<Value> &high,
             const Location &at = {});
  /// `astype`. The result is never weak.
  Value cast(const Value &x, DType dtype, const Location &at = {});
  Value viewAsReal(const Value &x, const Location &at = {});
  Value viewAsComplex(const Value &x, const Location &at = {});
  Value reduce(Reduction op, const Value &x, const ReduceOptions &options = {},
               const Location &at = {});
  Value softmax(const Value &x, int64_t axis = -1, const Location &at = {});
  Value layerNorm(const Value &x, const LayerNormOptions &options = {}, const Location &at = {});
  /// `x @ y`, for vectors, matrices and batches of them. `x` may be CSR.
  Value matmul(const Value &x, const Value &y, const Location &at = {});
  Value fft(FftKind op, const Value &x, const FftOptions &options = {}, const Location &at = {});

  // Layout

  /// One size may be the literal -1.
  Value reshape(const Value &x, const Values &shape, const Location &at = {});
  /// Reverses the axes, unless their order is given.
  Value transpose(const Value &x, const std::optional<Axes> &order = {}, const Location &at = {});
  Value broadcastTo(const Value &x, const Values &shape, const Location &at = {});
  Value expandDims(const Value &x, const Axes &axes, const Location &at = {});
  /// Drops the axes whose size is a static 1, unless they are given.
  Value squeeze(const Value &x, const std::optional<Axes> &axes = {}, const Location &at = {});
  Value flip(const Value &x, const std::optional<Axes> &axes = {}, const Location &at = {});
  /// One slice for each leading axis, clamped as in NumPy. `x` may be CSR if the steps are 1.
  Value slice(const Value &x, const std::vector<Slice> &slices, const Location &at = {});
  Value concat(const Values &parts, int64_t axis = 0, const Location &at = {});
  /// One padding for each axis.
  Value pad(const Value &x, const std::vector<Padding> &paddings, const Value &fill = 0,
            const Location &at = {});

  // Indexing

  Value nonzero(const Value &x, const Location &at = {});
  /// With a scalar index, it is `x[i]`.
  Value take(const Value &x, const Value &indices, const TakeOptions &options = {},
             const Location &at = {});
  Value takeAlongAxis(const Value &x, const Value &indices, int64_t axis, const Location &at = {});
  /// `x[i, j, ...]`, for integer arrays that broadcast together. They index the axes from `axis`
  /// on.
  Value gather(const Value &x, const Values &indices, int64_t axis = 0, const Location &at = {});
  Value booleanMask(const Value &x, const Value &mask, const Location &at = {});
  Value indexArray(const Value &x, const std::optional<Axes> &axes = {}, const Location &at = {});

  // Updates. A dense target gives a new array. A state changes in place, and is given back. The
  // new elements are broadcast, and cast to the target's type.

  /// `target[slices] = value`
  Value sliceAssign(const Value &target, const std::vector<Slice> &slices, const Value &value,
                    const Location &at = {});
  /// `target[i, j, ...] = value` or `numpy.add.at`: the reverse of `gather`.
  Value put(const Value &target, const Values &indices, const Value &value,
            const ScatterOptions &options = {}, const Location &at = {});
  Value scatter(const Value &target, const Value &indices, const Value &updates,
                const ScatterOptions &options = {}, const Location &at = {});
  Value booleanMaskAssign(const Value &target, const Value &mask, const Value &value,
                          int64_t startAxis = 0, const Location &at = {});
  Value booleanMaskGrad(const Value &gradient, const Value &mask,
                        const std::optional<Value> &target = {}, const Location &at = {});

  // Sorting

  /// The values and their positions.
  std::pair<Value, Value> sort(const Value &x, const SortOptions &options = {},
                               const Location &at = {});
  Value argsort(const Value &x, const SortOptions &options = {}, const Location &at = {});
  std::pair<Value, Value> topK(const Value &x, const Value &k, const TopKOptions &options = {},
                               const Location &at = {});
  Value cumsum(const Value &x, int64_t axis = -1, const Location &at = {});
  Value searchSorted(const Value &sequence, const Value &values, bool right = false,
                     const Location &at = {});
  /// `total` is the size that the axis gets. It spares a host sync where the counts are data.
  Value repeatInterleave(const Value &x, const Value &counts, int64_t axis = 0,
                         const std::optional<Value> &total = {}, const Location &at = {});
  Values unique(const Value &x, const UniqueOptions &options = {}, const Location &at = {});

  // Embeddings and detection

  Value embedding(const Value &table, const Value &ids, const Location &at = {});
  Value embeddingGrad(const Value &gradient, const Value &ids, const Value &rows,
                      const EmbeddingGradOptions &options = {}, const Location &at = {});
  Value embeddingBag(const Value &table, const Value &ids, const EmbeddingBagOptions &options = {},
                     const Location &at = {});
  /// `table` may be its number of rows instead, unless the mode is `Max`.
  Value embeddingBagGrad(const Value &gradient, const Value &ids, const Value &table,
                         const EmbeddingBagOptions &options = {}, const Location &at = {});
  Value segmentSum(const Value &x, const Segments &segments, const Location &at = {});
  /// The kept boxes, and their number in each image.
  std::pair<Value, Value> nms(const Value &boxes, const Value &threshold,
                              const NmsOptions &options = {}, const Location &at = {});
  /// The regions, their scores, and their number in each image.
  Values proposal(const Value &cls, const Value &deltas, const Value &imageInfo,
                  const ProposalOptions &options = {}, const Location &at = {});

  // Sparse values

  Value castStorage(const Value &x, Storage storage, const Location &at = {});
  Value pack(const Value &ids, const Value &values, const Value &rows, const Location &at = {});
  Value packCsr(const Value &offsets, const Value &columnIds, const Value &values,
                const Value &columns, const Location &at = {});
  Value cooToCsr(const Value &rowIds, const Value &columnIds, const Value &values,
                 const Value &rows, const Value &columns, const Location &at = {});
  /// The ids and rows of a row-sparse value, or the offsets, columns and values of a CSR matrix.
  Values unpack(const Value &x, const Location &at = {});
  /// `a.T @ b` for a CSR matrix `a`. The result is row-sparse.
  Value transposedMatmul(const Value &a, const Value &b, const Location &at = {});
  Value addN(const Values &terms, const Location &at = {});
  Value sparseRetain(const Value &x, const Value &ids, const Location &at = {});
  Value squareSum(const Value &x, int64_t axis, bool keepDims = false, const Location &at = {});
  Value squareSumGrad(const Value &gradient, const Value &x, int64_t axis, bool keepDims = false,
                      const Location &at = {});

  // States

  /// Makes a dense argument one that the program updates in place, and gives its state. `argument`
  /// keeps standing for the contents on entry. It may be called at any time, and repeatedly.
  Value state(const Value &argument, const Location &at = {});
  Value read(const Value &state, const Location &at = {});
  /// `state[...] = value`
  void write(const Value &state, const Value &value, const Location &at = {});
  void sgd(const Value &weights, const Value &gradient, const Value &lr, const Location &at = {});
  void adamw(const std::vector<AdamwGroup> &groups, const AdamwOptions &options = {},
             const Location &at = {});
  void kvInit(const Value &entry, const Value &value, const Location &at = {});
  using Updater = std::function<void(const Value &sum, const Value &stored)>;
  void kvPush(const Value &entry, const Values &values, const Updater &updater = {},
              const Location &at = {});
  Value kvPull(const Value &entry, const Location &at = {});
  Value rowSparsePull(const Value &entry, const Value &ids, const Location &at = {});

  // Random numbers. A generator is a state of two Int64: a seed and an offset.

  Value uniform(const Value &generator, const Values &shape, DType dtype = DType::Float32,
                const Location &at = {});
  Value bernoulli(const Value &generator, const Value &parameter,
                  const BernoulliOptions &options = {}, const Location &at = {});
  Value normal(const Value &generator, const NormalOptions &options = {}, const Location &at = {});
  /// `shape` lacks the last axis, which has a count for each class.
  Value multinomial(const Value &generator, const Value &trials, const Value &probabilities,
                    const Values &shape = {}, const Location &at = {});

  // Control flow. The functions are called here, to write their ops. They may use earlier values
  // and update states; their own values end with them, but for the dense ones that they return. An
  // exception that one throws passes through, and the op adds nothing.

  using Branch = std::function<Values()>;
  Values cond(const Value &condition, const Branch &ifTrue, const Branch &ifFalse,
              const Location &at = {});
  /// If `body` changes a static size or a weak type, it is called again with the wider type.
  Values whileLoop(const Values &initial, const std::function<Value(const Values &)> &condition,
                   const std::function<Values(const Values &)> &body, const Location &at = {});
  /// `for i in range(start, stop)`. `body` may be called again, as for `whileLoop`.
  Values forLoop(const Value &start, const Value &stop, const Values &initial,
                 const std::function<Values(const Value &i, const Values &)> &body,
                 const Location &at = {});
  /// Calls the host function that is registered under `name` when the program runs.
  Values callback(const std::string &name, const Values &inputs,
                  const std::vector<CallbackResult> &results, const Location &at = {});
  /// Fails the step with `message` unless the scalar `condition` is true.
  void check(const Value &condition, const std::string &message, const Location &at = {});

private:
  std::unique_ptr<Writer> writer;
};

/// NumPy's `result_type`. Where that is a type that Sluice lacks, it is the next wider one.
[[gnu::visibility("default")]] DType resultType(const Values &operands);

} // namespace sluice::builder
