// Thread-local free lists by size class, for what every recorded operation allocates. A graph that is dropped
// frees more at once than `malloc` keeps on its own fast path.
#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <utility>
#include <vector>

namespace offhand {

class FreeLists {
 public:
  static void* take(std::size_t bytes) {
    if (bytes > largest) return ::operator new(bytes);
    Lists& lists = lists_;
    Spare*& top = lists.tops[class_of(bytes)];
    if (top == nullptr) return ::operator new(rounded(bytes));
    lists.room += rounded(bytes);
    return std::exchange(top, top->below);
  }

  static void give(void* memory, std::size_t bytes) {
    Lists& lists = lists_;
    if (bytes > largest || (lists.room < rounded(bytes) && !open())) return ::operator delete(memory);
    lists.room -= rounded(bytes);
    Spare*& top = lists.tops[class_of(bytes)];
    top = new (memory) Spare{top};
  }

 private:
  static constexpr std::size_t step = 32, largest = 512;
#ifdef __SANITIZE_ADDRESS__
  static constexpr std::size_t capacity = 0;
#else
  static constexpr std::size_t capacity = 2 << 20;
#endif

  struct Spare {
    Spare* below;
  };

  /// It has no destructor, since arrays may be dropped after those of their thread have run.
  struct Lists {
    Spare* tops[largest / step + 1];
    std::size_t room;
    bool opened;
  };

  static constexpr std::size_t class_of(std::size_t bytes) {
    return bytes <= step ? 1 : (bytes + step - 1) / step;
  }
  static constexpr std::size_t rounded(std::size_t bytes) { return class_of(bytes) * step; }

  /// Whether it has just made room, which it does once for a thread.
  [[gnu::noinline]] static bool open() {
    struct Closer {
      ~Closer() {
        lists_.room = 0;
        for (Spare*& top : lists_.tops) {
          while (top != nullptr) ::operator delete(std::exchange(top, top->below));
        }
      }
    };
    if (std::exchange(lists_.opened, true) || capacity == 0) return false;
    static thread_local const Closer closer;
    lists_.room = capacity;
    return true;
  }

  static inline constinit thread_local Lists lists_{};
};

template <class T>
struct Recycler {
  using value_type = T;

  Recycler() = default;
  template <class Other>
  Recycler(const Recycler<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(FreeLists::take(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t count) { FreeLists::give(memory, count * sizeof(T)); }

  /// Leaves out the zeroing that `T()` would do before it ran the members' own initialisers.
  template <class Object>
  requires std::is_class_v<Object>
  void construct(Object* place) { new (place) Object; }

  bool operator==(const Recycler&) const = default;
};

template <class T>
using RecycledVector = std::vector<T, Recycler<T>>;

template <class T, class... Arguments>
std::shared_ptr<T> make_recycled(Arguments&&... arguments) {
  return std::allocate_shared<T>(Recycler<T>(), std::forward<Arguments>(arguments)...);
}

}  // namespace offhand
