#pragma once

#include <functional>
#include <span>
#include <vector>

#include "lower/body.hpp"

namespace offhand::lower::grid {

/// How an access moves along a run of neighbouring points.
struct Pattern {
  enum class Is : std::uint8_t { scattered, same, vector, bundled };

  Is is = Is::scattered;
  // A bundle's elements for a whole run move together, so that each is loaded once.
  int pitch = 0;
  int length = 0;  ///< of its vectors
  int head = 0;    ///< the elements before the first of them
};

/// For runs of `width` points along the innermost of `along`. The `others` add to every offset.
std::vector<Pattern> patterns_of(const Writer& writer, const Body& body, int width, const Axes& along,
                                 const Axes* others = nullptr);

/// The points that one thread handles at a time: a few runs of neighbours. All their loads are issued before
/// any is used, because bytes in flight are what fills a GPU's memory bus.
class Batch {
 public:
  struct Place {
    Point point;
    ir::Value inside;  ///< whether the point is in the domain; if it is, so are those before it in its run
  };

  struct Form {
    int runs = 1;
    int width = 1;
    bool ragged = false;  ///< whether a run can be partly inside
    std::vector<Pattern> patterns;
    /// `run` and `step` are uint32.
    std::function<Place(ir::Value run, ir::Value step)> place;
  };

  using Hook = std::function<void(Known& known, ir::Value run, ir::Value step)>;
  struct Visit {
    std::span<const int> roots;
    std::span<const int> outputs;  ///< to store
    Hook before;                   ///< may supply fused values
    Hook after;                    ///< runs only for points inside
  };

  Batch(Writer& writer, Body& body, Form form);

  /// Loads what `roots` need and has not been loaded yet.
  void load(std::span<const int> roots, const Known& known);
  /// Computes each point, in order.
  void visit(const Known& outside, const Visit& visit);

 private:
  void each(int count, const ir::Builder::IndexedBody& body);
  ir::Value slot(ir::Value run, ir::Value step) const { return run * form_.width + step; }
  int span_of(int bundle) const;
  ir::Value cell(int access, ir::Value run, ir::Value step) const;
  void stage_bundle(int bundle);
  void move_bundle(int bundle, ir::Value run, ir::Value offset);
  void move_run(std::span<const int> accesses, ir::Value run, bool storing);
  void move_singly(std::span<const int> accesses, ir::Value run, bool storing, bool guarded);
  void visit_point(const Known& outside, const Visit& visit, ir::Value run, ir::Value step);

  Writer& writer_;
  Body& body_;
  Form form_;
  std::vector<Elements> staged_;  ///< for each access; in registers once the loops are unrolled
  bool loads_late_ = false;       ///< some loads are left to their points
  std::vector<Number> uniform_;   ///< likewise, if it is the same at every point
};

}  // namespace offhand::lower::grid
