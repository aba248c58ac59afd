#include "runtime/device/shared_library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <atomic>

#include "offhand/errors.hpp"

namespace offhand::runtime {
namespace {

/// With its last slash; empty if the loader does not say.
std::string own_folder() {
  Dl_info info{};
  if (!dladdr(reinterpret_cast<void*>(&own_folder), &info) || !info.dli_fname) return {};
  const std::string path = info.dli_fname;
  return path.substr(0, path.rfind('/') + 1);
}

/// A list that takes no lock and is never freed, so it works after `fork` and at exit.
struct Preferred {
  std::string folder;
  const Preferred* earlier;
};
constinit std::atomic<const Preferred*> latest_preferred = nullptr;

}  // namespace

void SharedLibrary::prefer_folder(const std::string& folder) {
  auto* entry = new Preferred{folder, latest_preferred};
  while (!latest_preferred.compare_exchange_weak(entry->earlier, entry)) continue;
}

std::optional<SharedLibrary> SharedLibrary::open(const std::string& file,
                                                 const std::vector<std::string>& folders,
                                                 std::string* why_not) {
  std::vector<std::string> candidates = {own_folder() + file, file};
  for (const Preferred* entry = latest_preferred; entry != nullptr; entry = entry->earlier)
    candidates.insert(candidates.begin() + 1, entry->folder + "/" + file);
  for (const std::string& folder : folders) candidates.push_back(folder + "/" + file);

  for (const std::string& candidate : candidates) {
    if (void* handle = dlopen(candidate.c_str(), RTLD_LAZY | RTLD_LOCAL)) return SharedLibrary(handle);
    const char* error = dlerror();
    if (why_not && error && candidate == file) *why_not = error;
  }
  return std::nullopt;
}

SharedLibrary::SharedLibrary(void* handle) : handle_(handle) {
  link_map* map = nullptr;
  if (dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0) path_ = map->l_name;
}

void* SharedLibrary::symbol(const char* name) const {
  if (void* address = dlsym(handle_, name)) return address;
  throw DeviceError(fmt::format("{} has no function {}; it is too old or damaged", path_, name));
}

}  // namespace offhand::runtime
