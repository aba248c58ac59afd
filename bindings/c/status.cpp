#include "status.hpp"

#include <cxxabi.h>
#include <fmt/format.h>

#include <cstdio>
#include <new>

#include "trace.hpp"

namespace offhand::c {
namespace {

// A plain array needs no memory to report that there is none, and still works in an `atexit` handler.
constinit thread_local char message[4096] = "";

offhand_status fail(offhand_status status, const char* text) {
  Trace* trace = Trace::current();
  // Later failures in a body mostly follow from the first, which is the one to tell.
  if (trace != nullptr && trace->status != OFFHAND_OK) return trace->status;
  if (trace != nullptr) trace->status = status;
  std::snprintf(message, sizeof message, "%s", text);
  return status;
}

}  // namespace

offhand_status guarded(detail::Callback<void()> work) {
  try {
    work();
    return OFFHAND_OK;
  } catch (const Failure& failure) {
    return fail(failure.status, failure.what());
  } catch (const ShapeError& error) {
    return fail(OFFHAND_SHAPE_ERROR, error.what());
  } catch (const IndexError& error) {
    return fail(OFFHAND_INDEX_ERROR, error.what());
  } catch (const LinAlgError& error) {
    return fail(OFFHAND_LINALG_ERROR, error.what());
  } catch (const OutOfMemory& error) {
    return fail(OFFHAND_OUT_OF_MEMORY, error.what());
  } catch (const DeviceError& error) {
    return fail(OFFHAND_DEVICE_ERROR, error.what());
  } catch (const std::bad_alloc&) {
    return fail(OFFHAND_OUT_OF_MEMORY, "the host has run out of memory");
  } catch (const std::exception& error) {
    return fail(OFFHAND_ERROR, error.what());
  } catch (const abi::__forced_unwind&) {
    throw;  // `pthread_exit` or a cancellation: to stop it would abort.
  } catch (...) {
    return fail(OFFHAND_ERROR, "a callback threw something that is not a std::exception");
  }
}

void refuse_null(const char* operation, const char* parameter) {
  throw Error(fmt::format("{}: `{}` cannot be null", operation, parameter));
}

}  // namespace offhand::c

const char* offhand_message() { return offhand::c::message; }
