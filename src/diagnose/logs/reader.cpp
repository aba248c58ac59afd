#include "diagnose/logs/reader.hpp"

#include <algorithm>

#include "diagnose/logs/query.hpp"
#include "diagnose/logs/text.hpp"

namespace offhand::diagnose {

LogReader::LogReader(std::launch policy)
    : pipeline_(policy,
                [this](auto line, auto number, auto matches) { recogniser_.read(line, number, matches); }),
      splitter_(another_stream()) {}

LineSplitter LogReader::another_stream() {
  return LineSplitter([this](std::string_view line, LineNumber number) { read(line, number); });
}

void LogReader::add(const Entry& known, std::string_view line) {
  pipeline_.flush();
  recogniser_.evidence.signs.insert(&known);
  if (known.weight == Weight::sign) return;
  const Mention card = find_pci_address(line);
  recogniser_.evidence.add(
      {.entry = &known, .card = card.card, .gpu = line.substr(card.begin, card.end - card.begin)}, line, {},
      {});
}

void LogReader::read(std::string_view line, LineNumber number) {
  number.place = ++recogniser_.evidence.last_place;
  if (lines_ < 2 && std::ranges::any_of(line, is_alphanumeric) && ++lines_ == 1) {
    first_line_ = line;
    first_number_ = number;
  }
  pipeline_.add(line, number);
}

Explanation LogReader::finish() {
  splitter_.finish();
  pipeline_.flush();
  return judge(recogniser_.evidence, splitter_.saw_line_feed());
}

Explanation LogReader::answer() {
  Explanation explanation = finish();
  if (lines_ != 1 || !std::ranges::all_of(explanation.findings, &Finding::is_quoted) ||
      !std::ranges::all_of(explanation.notes, &Finding::is_quoted))
    return explanation;

  const std::vector<Message> meanings = look_up(first_line_);
  Recogniser again;
  if (meanings.empty()) {
    again.read(first_line_, first_number_, Matcher().match(first_line_), true);
  } else {
    again.evidence.add(meanings[0], first_line_, first_number_, {});
  }
  explanation = judge(again.evidence, splitter_.saw_line_feed());
  for (std::size_t other = 1; other < meanings.size(); ++other) {
    const Entry& also = *meanings[other].entry;
    explanation.notes.push_back({.line = first_number_.by_feeds,
                                 .code = also.code,
                                 .meaning = "The number may instead be this. " + also.meaning(),
                                 .next_step = also.next_step()});
  }
  return explanation;
}

Explanation explain(std::string_view text) {
  LogReader reader;
  reader.feed(text);
  return reader.answer();
}

}  // namespace offhand::diagnose
