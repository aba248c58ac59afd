#include <ostream>

#include "backends/selection.hpp"
#include "ops/handles/arrays.hpp"
#include "runtime/device/device.hpp"

namespace offhand {

using detail::Access;

Device Access::device(runtime::Device& device) { return Device(device.original()); }

runtime::Device& Access::device(Device device) { return device.device_->current(); }

runtime::Device* Device::find(std::string_view name) { return &backends::find_device(name); }

const std::string& Device::name() const { return device_->name(); }

const std::string& Device::model() const { return device_->model(); }

std::ostream& operator<<(std::ostream& out, const Device& device) { return out << device.name(); }

std::vector<Device> devices() {
  std::vector<Device> found;
  for (runtime::Device* device : backends::all_devices()) found.push_back(Access::device(*device));
  return found;
}

Device default_device() { return Access::device(backends::default_device()); }

void set_default_device(Device device) { backends::set_default_device(Access::device(device)); }

}  // namespace offhand
