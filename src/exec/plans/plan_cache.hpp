#pragma once

#include <array>
#include <list>
#include <string>
#include <unordered_map>

#include "exec/plans/steps.hpp"
#include "graph/signature.hpp"

namespace offhand::exec {

/// Plans each distinct snapshot once. Those of one structure are a family. If its geometry keeps changing, a
/// family gets flexible plans, which are refitted to each snapshot.
class PlanCache {
 public:
  PlanCache(runtime::Device& device, Use use) : device_(device), use_(use) {}

  /// Null if there is none yet. The rest speak of the snapshot that this was last given.
  Plan* find(const graph::Snapshot& snapshot);
  /// The plans are valid until the next call of this.
  Plan& add(const graph::Snapshot& snapshot, bool is_paced);

  /// Whether the geometry has been new again and again.
  bool is_restless() const { return family_->misses >= restless_misses; }
  std::int64_t structures_met() const { return structures_met_; }
  std::size_t geometry_hash() const { return Hash()(geometry_); }
  const std::vector<std::int64_t>& origins() const { return signature_.origins(); }

 private:
  static constexpr int restless_misses = 16;

  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  template <class Mapped>
  using Table = std::unordered_map<std::string, Mapped, Hash, std::equal_to<>>;

  struct Family {
    Table<Plan> exact;
    std::list<Plan> flexible;  ///< the last used first
    int misses = 0;
    std::size_t last_missed = 0;  ///< the hash of that geometry
    bool trusts_numbers = true;
    std::array<std::size_t, 8> recent{};  ///< hashes of the last geometries that a flexible plan served
    std::size_t served = 0;
  };

  Plan* find_exact(const graph::Snapshot& snapshot);
  Plan* find_flexible(const graph::Snapshot& snapshot);
  bool has_settled(const graph::Snapshot& snapshot);
  bool refit(Plan& plan, const graph::Snapshot& snapshot);
  void make_room();

  runtime::Device& device_;
  Use use_;
  graph::Signature signature_;
  Table<Family> families_;
  std::int64_t structures_met_ = 0;
  std::size_t plans_ = 0;
  std::size_t key_bytes_ = 0;

  // A loop asks for the same plan again, and comparing is quicker than hashing.
  std::string_view structure_;
  Family* family_ = nullptr;
  std::pair<const std::string, Plan>* latest_ = nullptr;

  std::string_view geometry_;
  bool wants_flexible_ = false;
  std::vector<planning::Group*> groups_;
};

}  // namespace offhand::exec
