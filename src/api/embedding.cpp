#include "offhand/detail/embedding.hpp"

#include <utility>

#include "api/arrays.hpp"
#include "exec/exec.hpp"
#include "exec/failed.hpp"
#include "runtime/background_compile.hpp"
#include "runtime/interrupts.hpp"
#include "runtime/shared_library.hpp"

namespace offhand::detail {

void prepare_to_end() noexcept {
  exec::report_leftovers();
  runtime::finish_background_compiles();
}

InterruptCheck exchange_interrupt_check(InterruptCheck check) noexcept {
  return std::exchange(runtime::interrupt_check, check);
}

void add_library_folder(const std::string& folder) { runtime::SharedLibrary::prefer_folder(folder); }

AnyArray make_failed(const Shape& shape, DType dtype, const std::string& message, bool is_index) {
  AnyArray array = make_full(shape, Scalar{}, dtype, default_device());
  exec::mark_failed(api::view_of(array, "make_failed"), message, is_index);
  return array;
}

}  // namespace offhand::detail
