// A process chooses its devices once, so these tests run in children of one that never has.
#include "runtime/device/device.hpp"

#include <thread>

#include "../../process.hpp"
#include "backends/selection.hpp"
#include "fake_backend.hpp"
#include "runtime/cache/executable_cache.hpp"
#include "runtime/device/registry.hpp"

namespace offhand::runtime {
namespace {

using backends::all_devices;
using backends::default_device;
using backends::find_device;
using backends::set_default_device;
using testing::expect_message;
using testing::standard_error_of;

Survey gpus = {{"first", "second"}, "", true};
int gpu_surveys = 0;

Survey survey_gpus() {
  ++gpu_surveys;
  return gpus;
}
Survey survey_host() { return {{"host"}}; }
std::unique_ptr<Backend> open_fake(int) { return std::make_unique<FakeBackend>(); }

constexpr Provider fakes[] = {{"gpu", true, false, survey_gpus, open_fake},
                              {"host", false, true, survey_host, open_fake}};

void in_fresh_process(const std::function<void()>& body) {
  unsetenv("OFFHAND_DEVICE");
  testing::in_child(body);
}

TEST(DeviceChoice, PrefersTheGpuAndDoesNotOpenIt) {
  in_fresh_process([] {
    EXPECT_EQ(default_device().name(), "gpu:0");
    EXPECT_FALSE(default_device().is_open());
    EXPECT_EQ(&find_device("gpu"), &default_device());
    EXPECT_EQ(find_device("gpu:1").model(), "second");
    EXPECT_EQ(all_devices().size(), 3U);
    EXPECT_EQ(gpu_surveys, 1);
    set_default_device(find_device("host"));
    EXPECT_EQ(default_device().name(), "host");
  });
}

TEST(DeviceChoice, WarnsOnceOnPassingOverAGpu) {
  in_fresh_process([] {
    gpus = {{}, "its compiler is missing", true};
    EXPECT_PRED_FORMAT2(::testing::IsSubstring, "its compiler is missing", standard_error_of(default_device));
    EXPECT_EQ(standard_error_of(default_device), "");
    EXPECT_EQ(default_device().name(), "host");
  });
}

TEST(DeviceChoice, IsQuietWithNoGpu) {
  in_fresh_process([] {
    gpus = {{}, "there is no driver", false};
    EXPECT_EQ(standard_error_of(default_device), "");
  });
}

TEST(DeviceChoice, AskingForTheHostLeavesTheGpuAlone) {
  in_fresh_process([] {
    setenv("OFFHAND_DEVICE", "host", 1);
    default_device().allocate(8);
    EXPECT_EQ(known_devices(), std::vector{&find_device("host")});
    EXPECT_EQ(gpu_surveys, 0);
  });
}

TEST(DeviceChoice, AnAbsentDeviceIsAnError) {
  in_fresh_process([] {
    gpus = {{}, "there is no driver", false};
    setenv("OFFHAND_DEVICE", "gpu", 1);
    expect_message<DeviceError>(default_device, {"OFFHAND_DEVICE", "\"gpu\"", "there is no driver"});
  });
}

TEST(DeviceChoice, BadNamesSayWhatExists) {
  in_fresh_process([] {
    expect_message<DeviceError>([] { find_device("vulkan:0"); },
                                {"no back end called \"vulkan\"", "gpu, host"});
    expect_message<DeviceError>([] { find_device("gpu:2"); }, {"gpu:2", "gpu:1"});
    for (const char* name : {"", "gpu:", "gpu:-1", "gpu:0x", "gpu:99999999999999999999999", "host:1"}) {
      expect_message<DeviceError>([&] { find_device(name); }, {name});
    }
  });
}

TEST(Fork, TheChildLosesTheGpuAndTheParentKeepsIt) {
  in_fresh_process([] {
    Device& gpu = find_device("gpu");
    Buffer large = gpu.allocate(10 * gibibyte);
    const auto& backend = dynamic_cast<FakeBackend&>(gpu.backend());
    testing::in_child([&] {
      EXPECT_FALSE(gpu.is_open());
      expect_message<DeviceError>([&] { gpu.allocate(0); }, {"gpu:0", "fork"});
      expect_message<DeviceError>([&] { find_device("gpu:1").queue(); }, {"gpu:1", "fork"});
      large = {};
      EXPECT_EQ(backend.held, 10 * gibibyte);
      find_device("host").allocate(8);
    });
    large = {};
    EXPECT_EQ(backend.held, 0U);
  });
}

TEST(Fork, AChildMayBeTheFirstToUseTheGpu) {
  in_fresh_process([] {
    find_device("host").allocate(8);
    testing::in_child([] { EXPECT_EQ(find_device("gpu").allocate(8).region().bytes, 8U); });
  });
}

TEST(Fork, LocksThatOtherThreadsHoldAreFreeInTheChild) {
  in_fresh_process([] {
    Device& gpu = find_device("gpu");
    Device& host = find_device("host");
    const auto keep_busy = [](const std::stop_token& stop, Device* first, Device* second) {
      while (!stop.stop_requested()) {
        const Buffer dropped_without_the_lock = first->allocate(100);
        const std::scoped_lock lock(first->mutex(), second->mutex());
        known_devices();
      }
    };
    const std::jthread one(keep_busy, &gpu, &host);
    const std::jthread other(keep_busy, &host, &gpu);
    for (int round = 0; round < 30; ++round) {
      testing::in_child([&] {
        EXPECT_EQ(find_device("host").allocate(100).region().bytes, 100U);
        EXPECT_TRUE(gpu.mutex().try_lock());
      });
    }
  });
}

TEST(Executables, AreCompiledOnceAndTheLeastRecentlyUsedGoFirst) {
  Device device(fakes[1], 0, "host");
  const auto& backend = dynamic_cast<FakeBackend&>(device.backend());
  const auto executable = [&](int slots) { return device.executable({.name = "k", .slots = slots}); };
  const std::weak_ptr<Executable> favourite = executable(0);
  const std::weak_ptr<Executable> neglected = executable(1);
  for (std::size_t slots = 2; slots <= ExecutableCache::max_entries; ++slots) {
    executable(static_cast<int>(slots));
    ASSERT_EQ(executable(0), favourite.lock());
  }
  EXPECT_EQ(backend.compiles, ExecutableCache::max_entries + 1);
  EXPECT_TRUE(neglected.expired());
  EXPECT_EQ(backend.last_queue->waits, 1);
}

TEST(Executables, CompiledSideBySideAreEachCompiledOnce) {
  FakeBackend backend;
  FakeQueue queue;
  ExecutableCache cache(backend, queue);
  std::vector<ir::Kernel> kernels(60, {.name = "k"});
  std::vector<const ir::Kernel*> listed;
  for (ir::Kernel& kernel : kernels) {
    kernel.slots = static_cast<int>(listed.size() % 20);
    listed.push_back(&kernel);
  }
  const auto known = cache.find_or_compile(kernels[3]);
  cache.add_all(cache.compile_all(cache.missing(listed)));
  EXPECT_EQ(backend.compiles, 20U);
  for (const ir::Kernel& kernel : kernels)
    EXPECT_EQ(cache.find_or_compile(kernel) == known, kernel.slots == 3);
  EXPECT_EQ(backend.compiles, 20U);

  kernels[0].name = "broken";
  cache.add_all(cache.compile_all(cache.missing(listed)));
  EXPECT_THROW(cache.find_or_compile(kernels[0]), DeviceError);
}

TEST(Executables, AFailureIsNotKept) {
  Device device(fakes[1], 0, "host");
  EXPECT_THROW(device.executable({.name = "broken"}), DeviceError);
  EXPECT_THROW(device.executable({.name = "broken"}), DeviceError);
}

}  // namespace

}  // namespace offhand::runtime

// Takes the place of the real list, which the linker then leaves in the archive.
std::span<const offhand::runtime::Provider> offhand::backends::providers() { return runtime::fakes; }
