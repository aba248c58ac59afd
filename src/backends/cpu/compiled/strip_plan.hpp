#pragma once

#include <vector>

#include "backends/cpu/divergence.hpp"

namespace offhand::backends::cpu {

/// Which parts of a kernel `cut_into_strips` takes apart.
struct StripPlan {
  struct Facts {
    /// Of a construct: it runs once for a whole strip. Any other in `lanes` runs lane by lane.
    bool lifted = false;
    bool is_left = false;    ///< of a construct: it holds a `leave` of one around it
    bool thins_out = false;  ///< of a lifted loop: lanes leave it, and the last few finish it one by one
    bool is_flat = false;    ///< of a `when` that is not lifted: it is short, and cannot trap
    bool is_cheap = false;   ///< an affine value that is better computed again than kept
    bool streams = false;    ///< a store of consecutive elements that should bypass the caches
    /// Of a `lanes` that is not lifted: a store of consecutive elements whose vectors are worth aligning.
    ir::Id aligned_store = ir::none;
  };

  StripPlan(const ir::Kernel& kernel, const Divergence& divergence);

  const Facts& operator[](ir::Id id) const { return facts[static_cast<std::size_t>(id)]; }

  std::vector<Facts> facts;
};

}  // namespace offhand::backends::cpu
