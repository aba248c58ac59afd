#include <cstring>
#include <string_view>
#include <unordered_map>

#include "ir/passes/passes.hpp"
#include "ir/rewriter.hpp"

namespace offhand::ir {
namespace {

std::string_view bytes_of(const Instruction& it) { return {reinterpret_cast<const char*>(&it), sizeof it}; }

struct ByBytes {
  std::size_t operator()(const Instruction& it) const { return std::hash<std::string_view>()(bytes_of(it)); }
  bool operator()(const Instruction& left, const Instruction& right) const {
    return bytes_of(left) == bytes_of(right);
  }
};

}  // namespace

// A scoped hash table: what a construct computed is forgotten where it ends.
Kernel eliminate_common_subexpressions(const Kernel& kernel) {
  std::unordered_map<Instruction, Value, ByBytes, ByBytes> known;
  std::vector<std::vector<Instruction>> scopes(1);
  return rewrite(kernel, [&](Builder& out, const Instruction& it) -> Value {
    if (it.code == Code::end || it.code == Code::otherwise) {
      for (const Instruction& local : scopes.back()) known.erase(local);
      scopes.pop_back();
    }
    if (opens_construct(it.code) || it.code == Code::otherwise) scopes.emplace_back();
    if (!is_arithmetic(it.code)) return {};
    const auto [entry, is_new] = known.try_emplace(it);
    if (is_new) {
      entry->second = out.append(it);
      scopes.back().push_back(it);
    }
    return entry->second;
  });
}

}  // namespace offhand::ir
