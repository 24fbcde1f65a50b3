#include "tools/formats/ByteStream.h"

#include "tools/formats/Error.h"

namespace sluice::formats {

std::string_view ByteStream::peek(size_t count) {
  constexpr size_t readAhead = size_t{1} << 16;
  if (buffer.size() - position < count) {
    buffer.erase(0, std::exchange(position, 0));
    std::string more(std::max(count, readAhead), '\0');
    while (buffer.size() < count) {
      size_t size = pull(more);
      if (size == 0)
        break;
      buffer.append(more, 0, size);
    }
  }
  return std::string_view(buffer).substr(position);
}

bool ByteStream::discard(size_t count) {
  while (count > 0) {
    size_t size = std::min(count, peek(1).size());
    if (size == 0)
      return false;
    skip(size);
    count -= size;
  }
  return true;
}

void ByteStream::requireRoomFor(size_t count, size_t itemBytes, std::string_view items) const {
  if (count > mostAhead() / itemBytes)
    fail("the header claims {} {}, but the file holds at most {}", count, items,
         mostAhead() / itemBytes);
}

size_t ByteStream::pull(std::span<char> target) {
  size_t size = source(target);
  pulled += size;
  return size;
}

size_t ByteStream::read(std::span<char> target) {
  size_t done = buffer.copy(target.data(), target.size(), position);
  skip(done);
  while (done < target.size()) {
    size_t size = pull(target.subspan(done));
    if (size == 0)
      break;
    done += size;
  }
  return done;
}

} // namespace sluice::formats
