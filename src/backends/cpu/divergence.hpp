// How the lanes of a `lanes` loop differ from one another, when they run in step.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/kernel.hpp"

namespace offhand::backends::cpu {

enum class Spread : std::uint8_t {
  uniform,  ///< the same in every lane that reaches it, as is all that lies outside `lanes`
  affine,   ///< a 64-bit integer: a uniform base plus the lane's number times a uniform stride
  varying,
};

struct Divergence {
  struct Facts {
    /// Of a result or a variable; of a loop, its counter. A local that each lane owns is varying.
    Spread spread = Spread::uniform;
    /// Of a construct: whether lanes that enter it together may take different ways through it.
    bool divergent = false;
    bool in_lanes = false;
    ir::Id parent = ir::none;  ///< the construct around it; for `otherwise` and `end`, their own
    ir::Id end = ir::none;     ///< of a construct
  };

  explicit Divergence(const ir::Kernel& kernel);

  const Facts& operator[](ir::Id id) const { return facts[static_cast<std::size_t>(id)]; }
  bool is_uniform(ir::Id id) const { return id == ir::none || (*this)[id].spread == Spread::uniform; }
  /// Whether a divergent construct holds `inner` but not `outer`, and is not `outer` itself.
  bool diverges_between(ir::Id outer, ir::Id inner) const;

  std::vector<Facts> facts;
};

}  // namespace offhand::backends::cpu
