// Offhand beside other CUDA code: its pointers, and its `cudaDeviceReset`.
#include <dlfcn.h>

#include <offhand/detail/device_arguments.hpp>
#include <offhand/detail/foreign.hpp>
#include <offhand/offhand.hpp>

#include "../../process.hpp"

namespace offhand {
namespace {

using detail::DeviceArgument;
using testing::expect_message;
using testing::in_child;
using Ints = std::vector<int>;

template <class... Arguments>
void call_driver(const char* name, Arguments... arguments) {
  void* symbol = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
  ASSERT_EQ(reinterpret_cast<int (*)(Arguments...)>(symbol)(arguments...), 0);
}

/// What `cudaDeviceReset` does, and then what the runtime's next call does.
void reset() { call_driver("cuDevicePrimaryCtxReset_v2", 0); }
void revive() {
  void* context = nullptr;
  call_driver("cuDevicePrimaryCtxRetain", &context, 0);
}

void expect_lost(const std::function<void()>& use) { expect_message<DeviceError>(use, {"reset"}); }

TEST(CudaContext, EachThreadKeepsItsOwnCurrentOne) {
  in_child([] {
    const auto current_after_work = [] {
      EXPECT_EQ((array({1, 2}) * 2).to_vector(), (Ints{2, 4}));
      void* context = &context;
      call_driver("cuCtxGetCurrent", &context);
      return context;
    };
    EXPECT_EQ(current_after_work(), nullptr);
    for (const int card : {0, 1}) {
      void* context = nullptr;
      call_driver("cuDevicePrimaryCtxRetain", &context, card);
      call_driver("cuCtxPushCurrent_v2", context);
      EXPECT_EQ(current_after_work(), context);
    }
  });
}

TEST(CudaReset, EveryUseOfAnOldArrayThrows) {
  for (const bool revived : {false, true}) {
    in_child([&] {
      const auto old = array({1, 2}), pending = old * 2;
      eval(old += 1);
      reset();
      if (revived) revive();
      const auto expect = [](const std::function<void()>& use) {
        expect_message<DeviceError>(use, {"cudaDeviceReset"});
      };
      expect([&] { old.to_vector(); });
      expect([&] { pending.to_vector(); });
      expect([&] { eval(old += 1); });
      expect([&] { (old * 3).to_vector(); });
      expect([&] { old.to(Device("cpu")); });
      expect([&] { (void)old.write(); });
      expect([&] { (void)old.read_on_device(); });
      expect([&] { detail::lend(old); });
      expect_lost([&] { old + array({1, 2}); });
    });
  }
}

TEST(CudaReset, NewArraysWorkEvenWhereOldOnesLay) {
  in_child([] {
    const Device card("cuda");
    for (int round = 0; round < 3; ++round) {
      std::optional old = array({1, 2}) * 2;
      eval(*old);
      reset();
      sync();
      const auto fresh = array({round, 7}, card);
      EXPECT_EQ(fresh.device(), card);
      EXPECT_EQ(default_device(), card);
      EXPECT_THROW(old->to_vector(), DeviceError);
      EXPECT_THROW(old->to(card), DeviceError);
      old.reset();
      EXPECT_EQ((fresh * 2).to_vector(), (Ints{2 * round, 14}));
      EXPECT_EQ((array({5, 6}) * 2).to_vector(), (Ints{10, 12}));
    }
  });
}

[[noreturn]] void print_reset_and_exit(bool syncs) {
  static const auto table = array({1, 2});
  static const auto view = table.read_on_device();
  for_each([&](auto i) { print("{}", table.at(i)); }, array({1}));
  if (syncs) sync();
  reset();
  std::exit(0);
}

TEST(CudaResetDeathTest, ExitIsSilent) {
  EXPECT_EXIT(print_reset_and_exit(true), ::testing::ExitedWithCode(0), "^$");
}

TEST(CudaResetDeathTest, ExitTellsOfReportsThatWereLost) {
  EXPECT_EXIT(print_reset_and_exit(false), ::testing::ExitedWithCode(0),
              "could not collect.*cudaDeviceReset");
}

Array<int> wrapped(const int* data, const Shape& shape, Device device = "cuda") {
  return Array<int>(detail::wrap_memory({const_cast<int*>(data), DType::int32, shape, {}, device}, nullptr));
}

TEST(CudaPointers, OnlyTheCardsOwnMemoryIsWrapped) {
  in_child([] {
    setenv("CUDA_DOUBLE_DEVICES", "2", 1);
    void* context = nullptr;
    int* data = nullptr;
    call_driver("cuDevicePrimaryCtxRetain", &context, 0);
    call_driver("cuCtxPushCurrent_v2", context);
    call_driver("cuMemAlloc_v2", &data, 4 * sizeof(int));
    wrapped(data, {4}).assign(index<int>({4}));
    EXPECT_EQ(wrapped(data + 1, {3}).to_vector(), (Ints{1, 2, 3}));
    EXPECT_EQ(wrapped(nullptr, {0}).size(), 0);

    const Ints host(4);
    expect_message<Error>([&] { wrapped(host.data(), {4}); }, {"wrap", "cuda:0", "host memory"});
    expect_message<Error>([&] { wrapped(data + 1, {4}); }, {"16 bytes", "more than the 12"});
    expect_message<Error>([&] { wrapped(data, {4}, "cuda:1"); }, {"of cuda:1", "on cuda:0"});
    expect_message<Error>([&] { wrapped(nullptr, {4}); }, {"address"});
    call_driver("cuMemFree_v2", data);
    expect_message<Error>([&] { wrapped(data, {4}); }, {"freed"});
  });
}

auto opened(std::initializer_list<DeviceArgument> arguments, bool elementwise = true) {
  return detail::open_for_cuda({arguments.begin(), arguments.size()}, elementwise, "test");
}

// The double's device memory is host memory, so a host loop stands in for the user's kernel.
TEST(CudaArguments, AreBroadcastPackedAndWrittenBack) {
  in_child([] {
    const auto a = array({1, 2, 3, 4, 5, 6}, {2, 3}), earlier = a + 0;
    const Array<int> ends = a(Slice{}, Slice{.step = 2});
    const auto row = array({10, 20}) * 10;
    {
      const auto call = opened({{&ends, true}, {nullptr, false}, {&row, false}});
      ASSERT_EQ(call->size, 4U);
      EXPECT_EQ(call->data[1], nullptr);
      EXPECT_NE(call->stream, nullptr);
      for (int i = 0; i < 4; ++i) static_cast<int*>(call->data[0])[i] += static_cast<int*>(call->data[2])[i];
    }
    EXPECT_EQ(a.to_vector(), (Ints{101, 2, 203, 104, 5, 206}));
    EXPECT_EQ(earlier.to_vector(), (Ints{1, 2, 3, 4, 5, 6}));
  });
}

TEST(CudaArguments, AreCopiedOnlyIfReadWhereAnotherIsWritten) {
  in_child([] {
    const auto a = array({1, 2, 3, 4});
    const Array<int> front = a(Slice{0, 2}), middle = a(Slice{1, 3}), back = a(Slice{2});
    const int* start = a.read_on_device().data();
    const auto call = opened({{&middle, false}, {&front, true}, {&back, false}});
    EXPECT_NE(call->data[0], start + 1);
    EXPECT_EQ(static_cast<int*>(call->data[0])[1], 3);
    EXPECT_EQ(call->data[1], start);
    EXPECT_EQ(call->data[2], start + 2);
  });
}

TEST(CudaArguments, MistakesAreRefusedAndLeaveNothingOpen) {
  in_child([] {
    setenv("CUDA_DOUBLE_DEVICES", "2", 1);
    const auto a = array({1, 2}), one = array({1}), three = array({1, 2, 3});
    const auto on_host = a.to("cpu"), elsewhere = a.to("cuda:1");
    expect_message<Error>([&] { opened({{&a, true}, {&a, true}}); }, {"overlap", "1 and 2"});
    expect_message<ShapeError>([&] { opened({{&a, false}, {&one, true}}); }, {"broadcast", "argument 2"});
    expect_message<ShapeError>([&] { opened({{&a, true}, {&three, false}}); }, {"2 and 3"});
    expect_message<DeviceError>([&] { opened({{&on_host, true}}); }, {"cpu", "to()"});
    expect_message<Error>([&] { opened({{&a, true}, {&elsewhere, false}}); }, {"cuda:0", "cuda:1"});
    {
      const auto busy = three.write();
      expect_message<Error>([&] { opened({{&a, true}, {&three, false}}, false); }, {"host view"});
    }
    const auto positions = index<int>({2});
    EXPECT_EQ(opened({{&positions, false}, {&elsewhere, true}})->device_number, 1);
    a += 1;
    EXPECT_EQ(a.to_vector(), (Ints{2, 3}));
  });
}

}  // namespace
}  // namespace offhand
