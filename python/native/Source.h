#pragma once

#include "python/native/Array.h"
#include "python/native/Dlpack.h"

namespace sluice::python {

/// What one call knows of an array.
struct Loan {
  Tensor tensor;
  /// Where its producer's work is queued, if the producer says so.
  cuda::Handle producer = cuda::noStream;
  /// The producer's stream must wait for the call in turn.
  bool joinsBack = false;
  /// Keeps the memory alive, where the Python object does not.
  std::shared_ptr<void> owner;
};

/// Who is about to read an array: the host, or a stream.
struct Reader {
  const HeldStream *stream = nullptr;
  bool isCaptured = false;
  /// The host will wait in the end, so it may as well wait now.
  bool blocks = true;
};

/// A dense array of any library, from which any number of calls may borrow.
class Source {
public:
  /// Refuses what is not an array.
  explicit Source(nb::handle value);
  /// Also takes a number, which becomes `dtype`.
  static Source ofScalar(nb::handle value, DLDataType dtype);

  /// Whether it is a dense array by its type.
  static bool isDirect(nb::handle value);

  /// Reads what DLPack has no room for. A reader of the elements calls it once.
  Source &&withFlags(bool mayBeComplex) &&;
  /// Finds at least the device and the producer's stream. Neither waits nor orders anything.
  void locate(Loan &loan) const;
  /// Completes a located loan. A stream that reads it must follow `loan.producer` by itself.
  void borrow(Loan &loan, const Reader &reader) const;

  /// Null unless it is a `sluice.Array`.
  Array *array() const;

private:
  enum class Kind { Own, Exchange, Interface, Capsule, Number };

  Source() = default;
  void readInterface(nb::handle layout);

  nb::object object;
  Kind kind = Kind::Number;
  bool isTorch = false;
  const dlpack::Exchange *exchange = nullptr;
  /// As much as is known before a call.
  Loan known;
  /// Gives the producer's stream at the time of a call, or 0 if the contents are ready.
  nb::object findStream;
  cuda::Element number{};
};

} // namespace sluice::python
