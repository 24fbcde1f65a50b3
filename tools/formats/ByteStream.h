#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace sluice::formats {

/// Bytes that are read once, front to back, so that pipes and compressed data serve as files do.
class ByteStream {
public:
  /// Fills the front of its argument and returns how many bytes that took; 0 means the end.
  using Source = std::function<size_t(std::span<char>)>;

  /// What is known of the number of bytes that a source has in all.
  struct Length {
    size_t most;
    /// They are there, and not only claimed.
    bool isCertain;
  };

  explicit ByteStream(Source source, Length length = {SIZE_MAX, false})
      : source(std::move(source)), length(length) {}

  /// The bytes ahead: at least `count`, unless the stream ends first. Valid until the next peek
  /// or read.
  std::string_view peek(size_t count);

  /// Passes bytes that `peek` has shown.
  void skip(size_t count) { position += count; }

  /// Passes any bytes. False if the stream ends first.
  bool discard(size_t count);

  /// Fails at once if so many items cannot follow, each of at least `itemBytes`.
  void requireRoomFor(size_t count, size_t itemBytes, std::string_view items) const;

  /// Reads `count` elements, or fewer if the stream ends first. Memory is taken only for data that
  /// is there, so `count` may come from a header that lies.
  template <typename T>
  std::vector<T> readUpTo(size_t count) {
    // One more than is there finds the end.
    size_t firstBatch = length.isCertain ? mostAhead() / sizeof(T) + 1 : size_t{1} << 16;
    std::vector<T> elements;
    while (elements.size() < count) {
      size_t done = elements.size();
      size_t goal = std::min(count, std::max(firstBatch, 2 * done));
      elements.reserve(goal);
      elements.resize(goal);
      size_t bytes =
          read({reinterpret_cast<char *>(elements.data() + done), (goal - done) * sizeof(T)});
      elements.resize(done + bytes / sizeof(T));
      if (elements.size() < goal)
        break;
    }
    return elements;
  }

private:
  size_t read(std::span<char> target);
  size_t pull(std::span<char> target);
  size_t mostAhead() const {
    return length.most - std::min(length.most, pulled - buffer.size() + position);
  }

  Source source;
  Length length;
  size_t pulled = 0;
  std::string buffer;
  size_t position = 0;
};

} // namespace sluice::formats
