// User functions by callback.
#include <stdexcept>

#include "calling.hpp"

namespace c_test {
namespace {

using Frame = const offhand_frame&;

void add_to(offhand_value target, Argument more) { state("assign", {target, trace("add", {target, more})}); }

TEST(UserFunctions, MapGivesSeveralResultsAndForEachUpdates) {
  const Array a = ints({1, 2}), b = ints({10, 20});
  int calls = 0;
  const Body both = [&](Frame frame) {
    ++calls;
    EXPECT_EQ(frame.parameter_count, 2U);
    EXPECT_EQ(frame.result_count, 2U);
    frame.results[0] = trace("multiply", {frame.parameters[0], frame.parameters[1]});
    frame.results[1] = trace("negative", {frame.parameters[0]});
  };
  const std::vector<Array> results = call("map", {both, a, 0.5}, 2);
  perform("for_each", {Body([](Frame frame) { add_to(frame.parameters[0], frame.parameters[1]); }), a, b});
  EXPECT_EQ(elements(results[0]), (Reals{0.5, 1}));
  EXPECT_EQ(elements(results[1]), (Reals{-1, -2}));
  EXPECT_EQ(elements(a), (Reals{11, 22}));
  EXPECT_EQ(calls, 1);
}

TEST(UserFunctions, BranchAndLoop) {
  const Body body = [](Frame frame) {
    const offhand_value n = frame.parameters[0], total = frame.results[0] = trace("copy", {0});
    const auto adding = [=](int more) { return Body([=](Frame) { add_to(total, more); }); };
    state("loop", {1, n, Body([&](Frame round) { add_to(total, round.parameters[0]); })});
    state("when", {n, adding(10), adding(20)});
    state("when", {trace("equal", {n, 3}), adding(30)});
    state("dispatch", {trace("remainder", {n, 2}), adding(100), adding(200)});
    const Body positive = [&](Frame test) { test.results[0] = trace("greater", {n, 0}); };
    state("loop_while", {positive, Body([&](Frame) { add_to(n, -1), add_to(total, 1000); })});
  };
  EXPECT_EQ(elements(call("map", {body, ints({0, 3, 4})})), (Reals{120, 3243, 4116}));
}

TEST(UserFunctions, StepAndLeave) {
  const Body body = [](Frame frame) {
    const offhand_value n = frame.parameters[0], total = frame.results[0] = trace("copy", {0});
    state("return_if", {trace("less", {n, 0}), -1});
    const Body each = [&](Frame round) {
      state("continue_if", {trace("equal", {round.parameters[0], 7})});
      state("break_if", {trace("less", {round.parameters[0], n})});
      add_to(total, round.parameters[0]);
    };
    state("loop", {9, 0, each, -2});
  };
  EXPECT_EQ(elements(call("map", {body, ints({-5, 0, 4})})), (Reals{-1, 18, 14}));
}

TEST(UserFunctions, Atomics) {
  const Array table = ints({5, 5, 5, 5});
  const Body body = [&](Frame frame) {
    state("atomic_min", {table, 0, frame.parameters[0]});
    state("atomic_max", {table, 1, frame.parameters[0]});
    state("atomic_exchange", {table, 2, 8});
    state("atomic_compare_exchange", {table, 3, frame.parameters[0], 6});
  };
  perform("for_each", {body, ints({2, 5, 9})});
  EXPECT_EQ(elements(table), (Reals{2, 9, 8, 6}));
}

TEST(UserFunctions, LoadStoreAndCount) {
  const Array table = ints({1, 2, 3, 4}, {2, 2}), out = ints({0, 0}), total = ints({0});
  const Body body = [&](Frame frame) {
    const offhand_value i = frame.parameters[0], local = trace("local", {OFFHAND_INT32, 2});
    state("store", {local, i, trace("at", {table, i, 1})});
    state("store", {out, i, trace("add", {trace("at", {local, 1}), 7})});
    state("atomic_add", {total, 0, trace("at", {local, i})});
  };
  perform("for_each", {body, ints({0, 1})});
  EXPECT_EQ(elements(out), (Reals{7, 11}));
  EXPECT_EQ(elements(total), Reals{6});
  const Body old = [&](Frame frame) { frame.results[0] = trace("atomic_add", {total, 0, 1}); };
  EXPECT_EQ(elements(call("map", {old, total})), Reals{6});
}

TEST(UserFunctions, CollidingUpdatesAddUp) {
  const Array total = ints({0});
  const Body body = [&](Frame frame) {
    const offhand_value k = frame.parameters[0];
    state("store", {total, k, trace("add", {trace("at", {total, k}), 1})});
  };
  perform("for_each", {body, ints(std::vector<int32_t>(1000, 0))});
  EXPECT_EQ(elements(total), Reals{1000});
}

TEST(UserFunctions, ReduceAndScan) {
  const Body sum_and_last = [](Frame frame) {
    frame.results[0] = trace("add", {frame.parameters[0], frame.parameters[2]});
    frame.results[1] = trace("where", {frame.parameters[3], frame.parameters[3], frame.parameters[1]});
  };
  const Array a = ints({1, 2, 3}), b = ints({5, 7, 0});
  const std::vector<Array> totals = call("reduce", {sum_and_last, 0, 0, a, b, key("keepdims", 1)}, 2);
  EXPECT_EQ(shape_of(totals[0]), Extents{1});
  EXPECT_EQ(elements(totals[1]), Reals{7});
  EXPECT_EQ(elements(call("scan", {sum_and_last, 0, 0, a, b}, 2)[0]), (Reals{1, 3, 6}));
  offhand_array* made = nullptr;
  expect_failure(attempt("reduce", {sum_and_last, a, 0}, &made), OFFHAND_ERROR, "identities");
}

TEST(UserFunctions, FaultsNameTheCallersLine) {
  const Array table = ints({1, 2});
  const int line = __LINE__ + 2;
  const Body load = [&](Frame frame) {
    OFFHAND_TRACE("at", frame.results, offhand_of_array(table), offhand_of_value(frame.parameters[0]));
  };
  int32_t x = 0;
  expect_failure(offhand_read(call("map", {load, ints({9})}), OFFHAND_INT32, &x, sizeof x),
                 OFFHAND_INDEX_ERROR, ("user_functions_test.cpp:" + std::to_string(line)).c_str());

  perform("for_each", {Body([](Frame frame) {
                         state("check", {frame.parameters[0], "needs {more}"});
                       }),
                       ints({0})});
  expect_failure(offhand_sync(), OFFHAND_ERROR, "needs {more}");
  expect_ok(offhand_sync());
}

TEST(UserFunctions, AFaultKeepsItsFileAfterTheCallersTextIsGone) {
  const Array table = ints({1}), bad = ints({9});
  const offhand_argument arguments[] = {offhand_of_array(table), offhand_of_array(bad)};
  char file[] = "script.lua";
  offhand_array* made = nullptr;
  expect_ok(offhand_call("take", arguments, 2, &made, 1, file, 7));
  file[0] = '?';
  int32_t x = 0;
  expect_failure(offhand_read(Array(made), OFFHAND_INT32, &x, sizeof x), OFFHAND_INDEX_ERROR, "script.lua:7");
}

TEST(UserFunctions, TheFirstFailureInABodyFailsTheCallThoughNobodyChecks) {
  const Array a = ints({1, 2});
  offhand_value stale = {};
  call("map", {Body([&](Frame frame) { stale = frame.results[0] = frame.parameters[0]; }), a});

  const auto refused = [&](const Body& mistake, const char* part, offhand_status wanted = OFFHAND_ERROR) {
    const Body body = [&](Frame frame) {
      add_to(frame.parameters[0], 1);
      mistake(frame);
      trace("later_mistake", {});
    };
    expect_failure(attempt("for_each", {body, a}), wanted, part);
  };
  refused([](Frame) { trace("sum", {1}); }, "offhand_call");
  refused([&](Frame) { attempt("assign", {a, 0}); }, "inside a user function");
  refused([&](Frame) { trace("exp", {a}); }, "\"at\" loads");
  refused([&](Frame) { trace("exp", {stale}); }, "comes from elsewhere");
  refused([](Frame frame) { trace("exp", {offhand_value{frame.parameters[0].id + 1000}}); },
          "comes from elsewhere");
  refused([](Frame frame) { trace("exp", {frame.parameters[1]}); }, "never set");
  refused([](Frame frame) { add_to(frame.parameters[0], 0.5); }, "cannot store float64 in int32");
  refused([](Frame frame) { state("exp", {frame.parameters[0]}); }, "room for 0");
  refused([](Frame) { trace("exp", {trace("local", {OFFHAND_INT8, 2})}); }, "local array");
  refused([](Frame) { state("print", {"{} {}", 1}); }, "format");
  refused([](Frame) { state("print", {"i = %d", 1}); }, "argument 1 is unused");
  refused(
      [](Frame) {
        state("loop", {0, 2, Body([](Frame round) { add_to(round.parameters[0], 1); })});
      },
      "counter");
  refused(
      [&](Frame) {
        state("when", {1, Body([&](Frame) { trace("at", {a, 0, 0}); })});
      },
      "one index for each axis", OFFHAND_SHAPE_ERROR);
  refused([](Frame) { state("loop", {0, 1, Body([](Frame) { throw std::logic_error("mine"); })}); }, "mine");
  refused(
      [](Frame) {
        offhand_value inner = {};
        state("when", {1, Body([&](Frame) { inner = trace("copy", {1}); })});
        trace("exp", {inner});
      },
      "has ended");
  EXPECT_EQ(elements(a), (Reals{1, 2}));
  expect_failure(OFFHAND_TRACE("exp", &stale, offhand_of_int(1)), OFFHAND_ERROR, "only inside a callback");
}

TEST(UserFunctions, ACallbacksOwnFailureComesBack) {
  const Array a = ints({1});
  offhand_array* made = nullptr;
  const offhand_callback fails = [](const offhand_frame*) { return 42; };
  expect_failure(attempt("for_each", {offhand_of_function(fails, nullptr), a}), 42, "returned status 42");
  expect_failure(attempt("for_each", {Body([](Frame) { throw 1; }), a}), OFFHAND_ERROR, "threw");
  expect_failure(attempt("map", {Body([](Frame) {}), a}, &made), OFFHAND_ERROR, "did not set results[0]");
  const Body two = [](Frame frame) { frame.results[0] = frame.results[1] = frame.parameters[0]; };
  expect_failure(attempt("map", {two, a}, &made), OFFHAND_ERROR, "but set results[1]");
  expect_failure(attempt("for_each", {two, a}), OFFHAND_ERROR, "but set results[0]");
  EXPECT_EQ(made, nullptr);
  EXPECT_EQ(elements(call("add", {a, 1})), Reals{2});
}

}  // namespace
}  // namespace c_test
