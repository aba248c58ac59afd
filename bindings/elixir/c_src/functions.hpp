// Records and replays the functions that `Offhand.Program` writes. Arrays go by number, and a model is
// `{type, shape}`. A block is `{parameters, instructions, outputs}`, and an instruction is `{what, results}`:
//
//   {:call, operation, arguments}                  as `run_operation` takes them
//   {:while, count or condition, body, state}      the blocks take the state, and see the arrays around them
//   {:either, yes, no, [condition | arguments]}    the blocks take the arguments, and see nothing else
#pragma once

#include "terms.hpp"

namespace offhand::beam {

/// `[device, models, numbers, operation, arguments]`: `{:symbols, what the operation would give}`.
ERL_NIF_TERM infer(ErlNifEnv* env, Arguments given);

/// `[device, models, block]`: a resource for the recorded function.
ERL_NIF_TERM compile(ErlNifEnv* env, Arguments given);

/// `[function, arguments]`: its results. An argument is an array on any device, the binary of its elements,
/// or a number that fills it.
ERL_NIF_TERM replay(ErlNifEnv* env, Arguments given, detail::Callback<void()> between_rounds);

}  // namespace offhand::beam
