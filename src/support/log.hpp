#pragma once

#include <string_view>

namespace offhand {

/// Writes `offhand: <message>` to standard error.
void warn(std::string_view message);

/// The same, but only the first time that this process names `topic`.
void warn_once(std::string_view topic, std::string_view message);

enum class LogTopic { kernel, compile, transfer, ir };

/// Whether OFFHAND_LOG asks for this topic. Cheap enough for every launch.
bool logs(LogTopic topic);
void log(LogTopic topic, std::string_view message);

}  // namespace offhand
