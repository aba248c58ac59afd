// The functions that the VM sees. No exception passes them.
#include <erl_nif.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <thread>

#include "deep_stack.hpp"
#include "functions.hpp"
#include "offhand/detail/embedding/collecting.hpp"
#include "offhand/evaluation.hpp"
#include "operations.hpp"
#include "resources.hpp"
#include "workers.hpp"

namespace offhand::beam {
namespace {

bool is_near_limit(ErlNifEnv* env, ERL_NIF_TERM result) {
  ERL_NIF_TERM resource = 0;
  const bool is_array = enif_get_map_value(env, result, enif_make_atom(env, "ref"), &resource) != 0;
  return is_array && detail::is_near_limit(Term(env, result).array());
}

ERL_NIF_TERM success(ErlNifEnv* env, ERL_NIF_TERM result) {
  if (is_near_limit(env, result)) return enif_make_tuple2(env, enif_make_atom(env, "near_limit"), result);
  return enif_make_tuple3(env, enif_make_atom(env, "ok"), result,
                          enif_make_int64(env, detail::bytes_in_use()));
}

ERL_NIF_TERM guarded(ErlNifEnv* env, detail::Callback<ERL_NIF_TERM()> work) {
  const auto failure = [&](const char* kind, const std::exception& error) {
    return enif_make_tuple2(env, enif_make_atom(env, kind), make_text(env, error.what()));
  };
  try {
    return work();
  } catch (const BadArgument& error) {
    return failure("bad_argument", error);
  } catch (const OutOfMemory& error) {
    return failure("out_of_memory", error);
  } catch (const std::exception& error) {
    return failure("error", error);
  }
}

struct CallInProgress {
  CallInProgress() { ++count; }
  CallInProgress(const CallInProgress&) = delete;
  ~CallInProgress() { --count; }

  static inline std::atomic<int> count = 0;
};

ERL_NIF_TERM outcome_of(ErlNifEnv* env, detail::Callback<ERL_NIF_TERM()> work) {
  const CallInProgress call;
  return guarded(env, [&] {
    ERL_NIF_TERM result = 0;
    run_on_deep_stack([&] {
      free_collected();
      result = work();
    });
    return success(env, result);
  });
}

ERL_NIF_TERM run(ErlNifEnv* env, int /*count*/, const ERL_NIF_TERM* arguments) {
  return outcome_of(env, [&] { return run_operation(env, {env, arguments[0]}, {env, arguments[1]}); });
}

ERL_NIF_TERM replay_for(ErlNifPid caller, ErlNifEnv* env, ERL_NIF_TERM given) {
  const std::vector<Term> arguments = Term(env, given).items(2);
  const bool is_on_cpu = arguments[0].function().device().name() == "cpu";
  return replay(env, arguments, [&] {
    if (enif_is_process_alive(env, &caller) == 0) throw Error("the caller has ended");
    // The CPU's rounds hold its lock, and would take it again before a thread that waits had woken.
    if (is_on_cpu && CallInProgress::count > 1) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  });
}

/// Replays a function with loops, and sends the caller `{tag, outcome}`. The VM has few dirty schedulers, and
/// needs them for its files.
ERL_NIF_TERM start_replay(ErlNifEnv* env, int /*count*/, const ERL_NIF_TERM* arguments) {
  return guarded(env, [&] {
    const std::shared_ptr<ErlNifEnv> own(enif_alloc_env(), enif_free_env);
    const ERL_NIF_TERM given = enif_make_copy(own.get(), arguments[0]);
    const ERL_NIF_TERM tag = enif_make_copy(own.get(), arguments[1]);
    ErlNifPid caller;
    enif_self(env, &caller);
    run_on_worker([own, given, tag, caller] {
      const ERL_NIF_TERM outcome =
          outcome_of(own.get(), [&] { return replay_for(caller, own.get(), given); });
      enif_send(nullptr, &caller, own.get(), enif_make_tuple2(own.get(), tag, outcome));
    });
    return enif_make_atom(env, "started");
  });
}

/// The trip to a dirty scheduler takes far longer than recording does, so it is made only if need be.
ERL_NIF_TERM record(ErlNifEnv* env, int count, const ERL_NIF_TERM* arguments) {
  return guarded(env, [&] {
    const std::optional<ERL_NIF_TERM> result = try_recording(env, {env, arguments[0]}, {env, arguments[1]});
    if (!result) return enif_schedule_nif(env, "run", ERL_NIF_DIRTY_JOB_IO_BOUND, run, count, arguments);
    enif_consume_timeslice(env, 1);
    // Recording takes no memory, so there is none to report.
    const char* kind = is_near_limit(env, *result) ? "near_limit" : "recorded";
    return enif_make_tuple2(env, enif_make_atom(env, kind), *result);
  });
}

int load(ErlNifEnv* env, void** /*state*/, ERL_NIF_TERM /*info*/) {
  try {
    return open_resources(env) ? 0 : 1;
  } catch (const std::exception&) {
    return 1;
  }
}

int upgrade(ErlNifEnv* env, void** state, void** /*old_state*/, ERL_NIF_TERM info) {
  return load(env, state, info);
}

ErlNifFunc functions[] = {{"run", 2, run, ERL_NIF_DIRTY_JOB_IO_BOUND},
                          {"record", 2, record, 0},
                          {"start_replay", 2, start_replay, 0}};

}  // namespace
}  // namespace offhand::beam

ERL_NIF_INIT(Elixir.Offhand.Native, offhand::beam::functions, offhand::beam::load, nullptr,
             offhand::beam::upgrade, nullptr)
