// Finds `when(x < 0, [&] { sign = -1; })`, where `sign` is a plain number and so changes for every element.
//
// A lambda holds the address of each variable that it captures by reference, so a change shows in the stack's
// bytes there. A body may well use such variables for scratch, so it is refused only if it does nothing else.
#include "ops/functions/tracing.hpp"
#include "support/stack.hpp"

namespace offhand::detail {
namespace {

/// Enough for a number, or for a small struct of them.
constexpr std::size_t watched_bytes = 64;

/// FNV-1a of the stack's bytes that each word of the closure points at. It reads past the ends of variables.
__attribute__((no_sanitize("address", "thread"))) std::uint64_t hash_captures(
    std::span<const std::byte> closure) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (std::size_t at = 0; at + sizeof(void*) <= closure.size(); at += sizeof(void*)) {
    const void* address = nullptr;
    __builtin_memcpy(&address, closure.data() + at, sizeof address);
    const std::span<const std::byte> variable = stack_from(address);
    for (std::size_t offset = 0; offset < variable.size() && offset < watched_bytes; ++offset)
      hash = (hash ^ static_cast<std::uint64_t>(variable.data()[offset])) * 0x100000001b3;
  }
  return hash;
}

}  // namespace

void trace_body(std::span<const std::byte> closure, std::size_t copies, Callback<void()> body) {
  const trace::Tracer& tracer = *trace::Tracer::current();
  const std::size_t length = tracer.length();
  const std::uint64_t before = hash_captures(closure);
  body();
  if (tracer.length() > length + copies || hash_captures(closure) == before) return;
  throw Error(
      "a branch or loop of a user function changed a plain variable, and did nothing else. Its body runs "
      "once, on the host, whatever the condition or the count; declare the variable as a Value<T>");
}

}  // namespace offhand::detail
