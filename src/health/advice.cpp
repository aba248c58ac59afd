#include "health/advice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace offhand::diagnose {
namespace {

bool mentions(const std::string& text, std::string_view words) {
  return text.find(words) != std::string::npos;
}

bool has_driver(const Inventory& inventory, std::string_view driver) {
  return std::ranges::count(inventory.cards, driver, &PciCard::driver) > 0;
}

Result assess_driver(const PciCard& card) {
  constexpr const char* name = "driver";
  const std::string model = card.name + (card.is_integrated ? ", integrated" : "");
  if (card.has_gauges()) return {name, Status::pass, fmt::format("{}, for {}", card.driver, model)};
  if (card.driver.empty())
    return problem(name, Status::warning, "none is bound to " + model,
                   entry(card.vendor == Vendor::amd ? "health:no-amd-driver" : "health:no-intel-driver"));
  return {name, Status::not_checked,
          fmt::format(
              "{} holds {}, {}", card.driver, model,
              card.driver == "vfio-pci" ? "for a virtual machine" : "and gives neither Vulkan nor readings")};
}

Result assess_render_node(const PciCard& card) {
  constexpr const char* name = "render node";
  if (card.render_node.empty()) return {name, Status::not_checked, "the driver has made none"};
  if (card.access == NodeAccess::granted)
    return {name, Status::pass, "this user may open " + card.render_node};
  if (card.access == NodeAccess::denied)
    return problem(name, Status::warning, "this user may not open " + card.render_node,
                   entry("health:no-access"));
  // A container sees the host's sysfs, with the cards that it was not given.
  return {name, Status::not_checked, card.render_node + " is not here",
          "To use this card in a container, pass `--device /dev/dri`."};
}

/// Vulkan does without it, so its lack is no fault.
Result assess_kfd(NodeAccess access) {
  constexpr const char* name = "/dev/kfd";
  if (access == NodeAccess::granted) return {name, Status::pass, "this user may open it"};
  if (access == NodeAccess::denied)
    return {name, Status::not_checked, "this user may not open it; only ROCm and OpenMP target need it",
            entry("health:no-access").next_step()};
  return {name, Status::not_checked, "it is not here; only ROCm and OpenMP target need it",
          "To use those in a container, pass `--device /dev/kfd`."};
}

std::optional<Advice> cuda_advice(const Inventory& inventory, const std::string& problem) {
  if (inventory.rules_out_nvidia()) return Advice{"no card in this machine runs CUDA"};
  if (!has_driver(inventory, "nvidia") || !mentions(problem, "driver was not found")) return std::nullopt;
  return Advice{
      "NVIDIA's kernel driver is loaded, but its library libcuda.so.1 was not found",
      "In a container, pass `--gpus all`. Otherwise install libcuda1 on Debian, or libnvidia-compute "
      "of the driver's version on Ubuntu."};
}

/// What stands between Vulkan and one card; empty for a card that is put to another use.
std::string vulkan_fix(const PciCard& card) {
  if (card.driver == "nvidia")
    return "For the NVIDIA card, Vulkan comes with nvidia-vulkan-icd on Debian and libnvidia-gl on Ubuntu; a "
           "container needs NVIDIA_DRIVER_CAPABILITIES=all.";
  if (card.vendor == Vendor::nvidia) return "For the NVIDIA card, install NVIDIA's driver.";
  if (!card.has_gauges()) return card.driver.empty() ? assess_driver(card).fix : "";
  if (card.access != NodeAccess::granted) return assess_render_node(card).fix;
  const bool is_amd = card.vendor == Vendor::amd;
  return fmt::format(
      "For the {} card, install or update Mesa's Vulkan driver: mesa-vulkan-drivers on Debian, Ubuntu and "
      "Fedora, or vulkan-{} on Arch.",
      is_amd ? "AMD" : "Intel", is_amd ? "radeon" : "intel");
}

std::optional<Advice> vulkan_advice(const Inventory& inventory, const std::string& problem) {
  // The other problems are of the build, or of a card that a driver does see.
  if (!mentions(problem, "the GPU's")) return std::nullopt;
  std::vector<std::string> fixes;
  if (mentions(problem, "libvulkan1")) fixes.emplace_back("Install the Vulkan loader, libvulkan1.");
  for (const PciCard& card : inventory.cards) {
    std::string fix = vulkan_fix(card);
    if (!fix.empty() && std::ranges::count(fixes, fix) == 0) fixes.push_back(std::move(fix));
  }
  return Advice{problem.substr(0, problem.rfind("; ")), fmt::to_string(fmt::join(fixes, " "))};
}

std::optional<Advice> openmp_advice(const Inventory& inventory, const std::string& problem) {
  // The user's own setting is at fault.
  if (problem.starts_with("OFFHAND_")) return std::nullopt;
  const std::string obstacle = problem.substr(0, std::min(problem.find(". "), problem.find('\n')));
  if (has_driver(inventory, "nvidia"))
    return Advice{obstacle,
                  "Only the openmp device needs this. To use it, install gcc-offload-nvptx, or Clang with "
                  "libomp-dev and a CUDA toolkit that it supports."};
  if (inventory.has(Vendor::nvidia)) return std::nullopt;
  const bool saw_no_node = problem.starts_with("no NVIDIA or AMD GPU");
  if (!inventory.has(Vendor::amd))
    return Advice{saw_no_node ? "Clang and GCC cannot offload to Intel's cards, which Vulkan drives"
                              : obstacle};
  return Advice{
      saw_no_node || inventory.kfd != NodeAccess::granted ? "it needs /dev/kfd, which this user cannot open"
                                                          : obstacle,
      "Only the openmp device needs this. To use it, install ROCm's runtime and gcc-offload-amdgcn, and "
      "set OFFHAND_OPENMP_FLAGS to `-foffload=amdgcn-amdhsa -foffload-options=-march=gfx90a`, with your "
      "card's name."};
}

}  // namespace

std::optional<Advice> advice_for(const Inventory& inventory, std::string_view back_end,
                                 const std::string& problem) {
  if (inventory.cards.empty()) return std::nullopt;
  if (back_end == "cuda") return cuda_advice(inventory, problem);
  if (back_end == "vulkan") return vulkan_advice(inventory, problem);
  if (back_end == "openmp") return openmp_advice(inventory, problem);
  return std::nullopt;
}

std::string fitted_problem(const Inventory& inventory, std::string_view back_end,
                           const std::string& problem) {
  const std::optional<Advice> advice = advice_for(inventory, back_end, problem);
  if (!advice) return problem;
  return advice->fix.empty() ? advice->obstacle : fmt::format("{}. {}", advice->obstacle, advice->fix);
}

Results assess_setup(const Inventory& inventory, const PciCard& card) {
  if (card.vendor == Vendor::nvidia) return {};
  Results results = {assess_driver(card)};
  if (card.has_gauges()) results.push_back(assess_render_node(card));
  if (card.driver == "amdgpu") results.push_back(assess_kfd(inventory.kfd));
  for (Result& result : results) result.gpu = card.address;
  return results;
}

}  // namespace offhand::diagnose
