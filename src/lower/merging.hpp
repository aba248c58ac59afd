// Horizontal fusion. Launches that are independent take different blocks of one kernel, and tiny ones that
// depend on each other run in turn in a single block, with barriers between them.
#pragma once

#include <span>

#include "lower/program.hpp"

namespace offhand::lower {

/// Adds a program that is to run after `whole`. Scratch buffers are numbered from `values`.
void append(Program& whole, Program next, int values);

/// `buffer_of` tells which values share their memory.
void merge_launches(Program& program, std::span<const int> buffer_of, const ir::Target& target);

/// Whether one block may as well do all of it, in a kernel that has other parts.
bool is_tiny(const Launch& launch, const ir::Target& target);
/// Whether its kernel can be a part of a `Chain`.
bool can_chain(const Launch& launch);

/// Kernels in turn, whatever memory they share. Each part's arguments are its count of blocks, which may be
/// 0, and then its own.
struct Chain {
  ir::Kernel kernel;
  std::size_t parts = 0;
};
/// Of as many of the first as fit in one kernel.
Chain chain(std::span<const ir::Kernel* const> kernels, const ir::Target& target);

/// Predication: the kernel does nothing if a loop's control word is negative.
void add_guard(Launch& launch);

}  // namespace offhand::lower
