#pragma once

#include <cstddef>
#include <string>

#include "backends/openmp/dialect.hpp"
#include "runtime/cache/c_compiler.hpp"

namespace offhand::backends::openmp {

/// A compiler that offloads, and the runtime that it links to.
struct Toolchain {
  /// The first whose runtime has a device, or a `DeviceError` that says what each lacks.
  static Toolchain find();

  /// The address of a function in what `compiler` built. It stays loaded, as OpenMP has no way to unload
  /// device code.
  static void* load(const std::string& kernel_name, const std::string& object, const std::string& function);

  runtime::CCompiler compiler;
  Family family;
  std::string description;  ///< the program and the flags that choose its target
  int devices = 0;
  int host = 0;  ///< its device number

  void* (*allocate)(std::size_t bytes, int device) = nullptr;
  void (*release)(void* memory, int device) = nullptr;
  int (*copy)(void* to, const void* from, std::size_t bytes, std::size_t to_offset, std::size_t from_offset,
              int to_device, int from_device) = nullptr;
  void (*zero)(int device, void* memory, std::size_t bytes) = nullptr;
  /// Whether a target region for this device in fact runs on the host.
  int (*falls_back)(int device) = nullptr;
};

}  // namespace offhand::backends::openmp
