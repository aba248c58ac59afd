// The part of NVIDIA's management library that is read here. Nothing in it changes a setting.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "runtime/device/shared_library.hpp"

namespace offhand::diagnose {

enum class Gauge : std::uint8_t {
  ecc_mode,
  uncorrected_errors,
  corrected_errors,
  lifetime_uncorrected_errors,
  remapped_rows,
  remap_pending,
  remap_failed,
  retired_pages,
  retirement_pending,
  recovery_action,
  clock_events,
  temperature,
  slowdown_temperature,
  fan_percent,
  milliwatts,
  milliwatt_limit,
  link_width,
  widest_link,
  link_generation,
  newest_link_generation,
  link_replays,
  core_offset,
  memory_offset,
  busy_percent,
  count
};

namespace nvml_status {
inline constexpr int unread = -1;
inline constexpr int success = 0;
inline constexpr int not_supported = 3;
inline constexpr int insufficient_size = 7;
inline constexpr int library_not_found = 12;
inline constexpr int function_not_found = 13;
}  // namespace nvml_status

struct Reading {
  int status = nvml_status::unread;
  std::int64_t value = 0;

  bool ok() const { return status == nvml_status::success; }
};

struct Readings {
  std::array<Reading, static_cast<std::size_t>(Gauge::count)> all;

  Reading& operator[](Gauge gauge) { return all[static_cast<std::size_t>(gauge)]; }
  const Reading& operator[](Gauge gauge) const { return all[static_cast<std::size_t>(gauge)]; }
};

/// As the kernel writes it in an Xid: "0000:4e:00".
std::string pci_address(unsigned domain, unsigned bus, unsigned device);

class Nvml {
 public:
  using Card = struct OpaqueCard*;

  struct Xid {
    Card card;
    int number;
  };

  /// This and the next two give NVML's status.
  int start();
  int count_cards(unsigned& count) const;
  int open_card(unsigned index, Card& card) const;

  std::string driver_version() const;
  std::string name_of(Card card) const;
  std::string address_of(Card card) const;
  Reading read(Card card, Gauge gauge) const;

  /// False if the driver will not tell this user of the card's Xids.
  bool listen_to(Card card);
  std::optional<Xid> next_xid() const;

 private:
  /// Each function is looked up by itself, since drivers differ in which they have.
  template <class... Arguments>
  int call(const char* name, Arguments... arguments) const;
  template <class Value, class... Arguments>
  Reading get(const char* name, Card card, Arguments... arguments) const;
  Reading read_rows(Card card, Gauge gauge) const;
  Reading read_retired_pages(Card card) const;
  Reading read_recovery_action(Card card) const;
  Reading read_temperature(Card card) const;
  Reading read_offset(Card card, int clock) const;

  std::optional<runtime::SharedLibrary> library_;
  void* events_ = nullptr;
};

}  // namespace offhand::diagnose
