// Diagnoses as text for people, and as JSON.
#pragma once

#include <string>

#include "diagnose/logs/explanation.hpp"
#include "health/check.hpp"
#include "health/result.hpp"

namespace offhand::cli {

std::string text_of(const diagnose::Explanation& explanation, bool with_line_numbers);
std::string text_of(const diagnose::Results& results);
/// A card's passes share a line, and so do the things that could not be checked.
std::string brief_text_of(const diagnose::Results& results);
std::string tally_of(const diagnose::Results& results);
std::string text_of(const diagnose::CheckReport& report);

std::string json_of(const diagnose::Explanation& explanation);
std::string json_of(const diagnose::Results& results);
std::string json_of(const diagnose::CheckReport& report);

}  // namespace offhand::cli
