#include "backends/openmp/toolchain.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <iterator>
#include <sstream>

#include "offhand/errors.hpp"

namespace offhand::backends::openmp {
namespace {

using Words = std::vector<std::string>;

constexpr const char* support_source = R"(#include <omp.h>
int offhand_falls_back(int device) {
  int on_host = 1;
#pragma omp target device(device) map(tofrom: on_host)
  on_host = omp_is_initial_device();
  return on_host;
}
void offhand_zero(int device, char* memory, __SIZE_TYPE__ bytes) {
#pragma omp target teams distribute parallel for simd device(device) is_device_ptr(memory)
  for (__SIZE_TYPE__ at = 0; at < bytes; ++at) memory[at] = 0;
}
)";

std::string setting(const char* variable) {
  const char* value = secure_getenv(variable);
  return value != nullptr ? value : "";
}

bool has_amd_gpu() { return access("/dev/kfd", F_OK) == 0; }
bool has_nvidia_gpu() { return access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0; }

Words default_target(Family family) {
  if (family == Family::clang) return {"--offload-arch=native"};
  if (has_amd_gpu() && !has_nvidia_gpu()) return {"-foffload=amdgcn-amdhsa"};
  // The driver translates this for any later card.
  return {"-foffload=nvptx-none", "-foffload-options=-misa=sm_70", "-foffload-options=-mptx=7.0"};
}

const char* needs_of(Family family) {
  if (family == Family::clang) {
    return "Clang needs the package libomp-N-dev for its version N and, for NVIDIA, a CUDA toolkit that it "
           "supports. Before version 16, OFFHAND_OPENMP_FLAGS must name the target with -fopenmp-targets";
  }
  return "GCC must be version 12 or later, and needs the package gcc-N-offload-nvptx or gcc-N-offload-amdgcn "
         "for its version N. For AMD, set OFFHAND_OPENMP_FLAGS to -foffload=amdgcn-amdhsa "
         "-foffload-options=-march=gfx90a or the like";
}

Words flags_for(Family family, const std::string& path, const Words& target) {
  Words flags = {"-std=gnu11",
                 "-O2",
                 "-fopenmp",
                 "-ffp-contract=off",
                 "-fno-math-errno",
                 "-fno-strict-aliasing",
                 "-fPIC",
                 "-shared",
                 "-fno-stack-protector",
                 "-w",
                 "-lm"};
  if (family == Family::gcc) {
    // Ubuntu turns the first on, and no GPU has it. The last spares a run of whichever ptxas is on PATH.
    flags.insert(flags.end(), {"-fcf-protection=none", "-foffload-options=-lm"});
    if (fmt::to_string(fmt::join(target, " ")).find("nvptx-none") != std::string::npos)
      flags.emplace_back("-foffload-options=nvptx-none=-Wa,--no-verify");
  } else {
    // Clang's runtime lies beside it, where the loader does not look.
    std::error_code ignored;
    flags.push_back("-Wl,-rpath," +
                    (std::filesystem::canonical(path, ignored).parent_path().parent_path() / "lib").string());
  }
  flags.insert(flags.end(), target.begin(), target.end());
  return flags;
}

/// Looks in `library` and in what it links to, so never in another OpenMP runtime that the program has.
void* symbol_of(void* library, const std::string& name) {
  if (void* address = dlsym(library, name.c_str())) return address;
  throw DeviceError(fmt::format("openmp: the compiled code and its runtime have no {}", name));
}

Toolchain open_toolchain(const std::string& path, const std::string& chosen_flags) {
  const std::string version = runtime::version_of("openmp", path);
  const bool is_gcc = version.find("Free Software Foundation") != std::string::npos;
  const Family family = is_gcc ? Family::gcc : Family::clang;
  std::istringstream text(chosen_flags);
  Words target(std::istream_iterator<std::string>(text), {});
  if (target.empty()) target = default_target(family);

  Toolchain found{
      {"openmp", path, flags_for(family, path, target), version},
      family,
      fmt::format("{} {}", std::filesystem::path(path).filename().string(), fmt::join(target, " "))};
  void* library = nullptr;
  try {
    library = runtime::load_object("openmp", "probe", found.compiler.build("probe", support_source));
    const auto bind = [&]<class Function>(Function*& function, const char* name) {
      function = reinterpret_cast<Function*>(symbol_of(library, name));
    };
    bind(found.allocate, "omp_target_alloc");
    bind(found.release, "omp_target_free");
    bind(found.copy, "omp_target_memcpy");
    bind(found.zero, "offhand_zero");
    bind(found.falls_back, "offhand_falls_back");
  } catch (const DeviceError& error) {
    throw DeviceError(
        fmt::format("{} cannot offload. {}.\n{}", found.description, needs_of(family), error.what()));
  }
  found.devices = reinterpret_cast<int (*)()>(symbol_of(library, "omp_get_num_devices"))();
  found.host = reinterpret_cast<int (*)()>(symbol_of(library, "omp_get_initial_device"))();
  if (found.devices > 0) return found;
  throw DeviceError(
      fmt::format("{} compiles, but its runtime finds no device. It needs {}, a GPU with its driver, and no "
                  "OMP_TARGET_OFFLOAD=disabled.",
                  found.description,
                  is_gcc ? "the package libgomp-plugin-nvptx1 or libgomp-plugin-amdgcn1"
                         : "-fopenmp-targets or --offload-arch in OFFHAND_OPENMP_FLAGS, if that is set"));
}

Words candidates(const std::string& chosen) {
  if (!chosen.empty()) return {chosen};
  // A program's own target regions can use our memory only if we share its runtime. Otherwise Clang's code is
  // the faster.
  if (dlsym(RTLD_DEFAULT, "GOMP_offload_register_ver") != nullptr) return {"gcc", "clang"};
  return {"clang", "gcc"};
}

}  // namespace

Toolchain Toolchain::find() {
  const std::string chosen = setting("OFFHAND_OPENMP_CC");
  const std::string flags = setting("OFFHAND_OPENMP_FLAGS");
  if (chosen.empty() && flags.empty() && !has_nvidia_gpu() && !has_amd_gpu()) {
    throw DeviceError(
        "no NVIDIA or AMD GPU is present. For another target, set OFFHAND_OPENMP_CC to a compiler and "
        "OFFHAND_OPENMP_FLAGS to its flags, such as clang and -fopenmp-targets=x86_64-pc-linux-gnu");
  }
  Words problems;
  for (const std::string& program : candidates(chosen)) {
    try {
      if (const std::optional<std::string> path = runtime::find_program(program))
        return open_toolchain(*path, flags);
    } catch (const DeviceError& error) {
      problems.emplace_back(error.what());
    }
  }
  if (!problems.empty()) throw DeviceError(fmt::to_string(fmt::join(problems, "\n")));
  if (!chosen.empty())
    throw DeviceError(fmt::format("OFFHAND_OPENMP_CC must name a program, but is {:?}", chosen));
  throw DeviceError(
      "PATH has no clang or gcc. Install clang with libomp-dev, or gcc with gcc-offload-nvptx or "
      "gcc-offload-amdgcn, or set OFFHAND_OPENMP_CC");
}

void* Toolchain::load(const std::string& kernel_name, const std::string& object,
                      const std::string& function) {
  return symbol_of(runtime::load_object("openmp", kernel_name, object), function);
}

}  // namespace offhand::backends::openmp
