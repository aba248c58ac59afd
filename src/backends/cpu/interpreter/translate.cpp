#include <limits>
#include <map>
#include <tuple>

#include "backends/cpu/divergence.hpp"
#include "backends/cpu/interpreter/program.hpp"

namespace offhand::backends::cpu {
namespace {

using ir::Code;
using ir::Id;
using Kind = Storage::Kind;

/// Where a value lives.
struct Place {
  Spread spread = Spread::uniform;
  DType type = DType::int64;
  int slot = -1;
  int stride = -1;  ///< the second slot of an affine value
};

class Translator {
 public:
  explicit Translator(const ir::Kernel& kernel)
      : kernel_(kernel), divergence_(kernel), places_(kernel.code.size()), storage_(kernel.slots) {}

  Program translate() {
    program_.arguments = kernel_.slots;
    zero_ = constant(0);
    one_ = constant(1);
    width_ = constant(0);
    for (Id id = 0; id < std::ssize(places_); ++id) {
      if (kernel_[id].code == Code::literal) places_[id] = constant(kernel_[id].immediate, kernel_[id].type);
    }
    program_.block_slot = fresh(Spread::uniform, DType::int64).slot;

    for (Id id = 0; id < std::ssize(places_); ++id) translate(id);
    control(Control::stop);
    lay_out(program_, storage_);
    program_.constants[width_.slot - kernel_.slots] = program_.width;
    return std::move(program_);
  }

 private:
  /// A place's slot, stride and type.
  using Origin = std::tuple<int, int, DType>;

  /// An open construct. The lists hold steps whose jumps have no target yet.
  struct Construct {
    Id id;
    std::uint16_t level;  ///< its own if it is divergent, or else that of the nearest one around it
    std::size_t known_vectors;
    int top = 0;
    std::vector<int> to_else;    ///< a `when` whose condition holds for no lane
    std::vector<int> to_end;     ///< with lanes active
    std::vector<int> to_resume;  ///< with none: on to the next step that wakes some
  };

  int add_slot(Storage storage = {}) {
    storage_.push_back(storage);
    return static_cast<int>(storage_.size() - 1);
  }

  Place fresh(Spread spread, DType type) {
    const Kind kind = spread == Spread::varying ? Kind::wide_register : Kind::nothing;
    return {spread, type, add_slot({kind, static_cast<std::size_t>(size_of(type))})};
  }

  Place constant(std::uint64_t bits, DType type = DType::int64) {
    program_.constants.push_back(bits);
    return fresh(Spread::uniform, type);
  }

  int next_step() const { return static_cast<int>(program_.steps.size()); }

  int append(Step step) {
    program_.steps.push_back(step);
    return next_step() - 1;
  }

  int control(Control what, std::uint16_t level = 0, int first = -1, int second = -1) {
    return append({.action = control_action(what), .in = {{{first}, {second}}}, .level = level});
  }

  /// Makes these steps jump to the next one.
  void land(std::vector<int>& jumps) {
    for (const int from : jumps) program_.steps[from].jump = next_step() - from;
    jumps.clear();
  }

  /// A value as a step of either kind reads it.
  Input input(const Place& place, bool vector) {
    if (!vector || place.spread == Spread::varying) return {place.slot};
    const Origin origin{place.slot, place.stride, place.type};
    std::size_t& latest = latest_vector_[origin];
    if (latest < vectors_.size() && vectors_[latest].first == origin) return vectors_[latest].second;
    latest = vectors_.size();
    const bool uniform = place.spread == Spread::uniform;
    const int slot = add_slot({uniform ? Kind::narrow_register : Kind::wide_register,
                               static_cast<std::size_t>(size_of(place.type))});
    append({.action = uniform ? broadcast_action(place.type) : ramp_action(),
            .in = {{{place.slot}, {place.stride}}},
            .result = slot});
    return vectors_.emplace_back(origin, Input{slot, uniform ? group_lanes - 1 : -1}).second;
  }

  /// Sets every lane of `result`, which is not affine.
  Place compute_into(Place result, Code code, const std::vector<Place>& operands) {
    const bool vector = result.spread == Spread::varying;
    Step step{.action = arithmetic_action(code, result.type, operands.back().type, vector),
              .result = result.slot};
    for (std::size_t at = 0; at < operands.size(); ++at) step.in[at] = input(operands[at], vector);
    append(step);
    return result;
  }

  Place compute(Code code, DType type, const std::vector<Place>& operands) {
    Spread spread = Spread::uniform;
    for (const Place& operand : operands) {
      if (operand.spread != Spread::uniform) spread = Spread::varying;
    }
    return compute_into(fresh(spread, type), code, operands);
  }

  Place base_of(const Place& place) const { return {Spread::uniform, place.type, place.slot}; }
  Place stride_of(const Place& place) const {
    return {Spread::uniform, place.type, place.spread == Spread::affine ? place.stride : zero_.slot};
  }

  Place compute_affine(Code code, DType type, const std::vector<Place>& operands) {
    if (code == Code::convert || code == Code::bitcast) {
      return {Spread::affine, type, operands[0].slot, operands[0].stride};
    }
    const bool scales = code == Code::multiply || code == Code::shift_left;
    std::vector<Place> bases, strides;
    for (const Place& operand : operands) {
      bases.push_back(base_of(operand));
      strides.push_back(scales && operand.spread == Spread::uniform ? operand : stride_of(operand));
    }
    const int base = compute(code, type, bases).slot;
    if (code == Code::add && strides[0].slot == zero_.slot)
      return {Spread::affine, type, base, strides[1].slot};
    if (code == Code::add && strides[1].slot == zero_.slot)
      return {Spread::affine, type, base, strides[0].slot};
    return {Spread::affine, type, base, compute(code, type, strides).slot};
  }

  Place arithmetic(Id id) {
    const ir::Instruction& instruction = kernel_[id];
    std::vector<Place> operands;
    for (const Id operand : {instruction.a, instruction.b, instruction.c}) {
      if (operand != ir::none) operands.push_back(places_[operand]);
    }
    if (divergence_[id].spread == Spread::affine) {
      return compute_affine(instruction.code, instruction.type, operands);
    }
    if (instruction.code != Code::maths) return compute(instruction.code, instruction.type, operands);
    const Place result = compute(Code::maths, instruction.type, {operands.front(), operands.back()});
    program_.steps.back().maths = maths_loop(static_cast<ir::Maths>(instruction.immediate), instruction.type);
    return result;
  }

  /// The int64 index of an access. Lanes' own locals are interleaved, so that a uniform index is contiguous.
  Place index_of(const ir::Instruction& access) {
    Place index = places_[access.b];
    if (size_of(index.type) != 8) index = compute(Code::convert, DType::int64, {index});
    if (divergence_.is_uniform(access.a)) return index;
    const Place row = compute(Code::multiply, DType::int64, {index, width_});
    if (row.spread == Spread::uniform) return {Spread::affine, DType::int64, row.slot, one_.slot};
    return compute(Code::add, DType::int64, {row, {Spread::affine, DType::int64, zero_.slot, one_.slot}});
  }

  Place access(Id id) {
    const ir::Instruction& instruction = kernel_[id];
    const DType type = kernel_[instruction.a].type;
    const bool vector = !divergence_.is_uniform(id), atomic = is_atomic(instruction.code);
    const Place index = index_of(instruction);
    const bool strided = vector && !atomic && index.spread != Spread::varying;
    const Indexing indexing = strided ? Indexing::strided : vector ? Indexing::scattered : Indexing::scalar;

    Step step{.flags = kernel_[instruction.a].flags};
    step.in[0] = {places_[instruction.a].slot};
    step.in[1] = input(index, indexing == Indexing::scattered);
    if (instruction.c != ir::none) step.in[2] = input(places_[instruction.c], vector);
    if (instruction.d != ir::none) step.in[3] = input(places_[instruction.d], vector);
    if (strided) step.in[3] = {stride_of(index).slot};
    if (instruction.code == Code::store) {
      step.action = store_action(type, indexing);
      append(step);
      return {};
    }
    const Place result = fresh(divergence_[id].spread, type);
    step.action = atomic ? atomic_action(instruction.code, type, vector) : load_action(type, indexing);
    step.result = result.slot;
    append(step);
    return type == DType::boolean ? compute(Code::convert, type, {result}) : result;
  }

  void assign(const Place& variable, const Place& value) {
    if (variable.spread == Spread::uniform) {
      compute_into(variable, Code::bitcast, {value});
    } else {
      append({.action = assign_action(variable.type), .in = {input(value, true)}, .result = variable.slot});
    }
  }

  /// The step goes on where `condition` holds, and jumps if it holds nowhere.
  int branch(const Place& condition, std::uint16_t level) {
    return control(condition.spread == Spread::uniform ? Control::jump_unless : Control::narrow, level,
                   condition.slot);
  }

  /// Sends a step, for when it leaves no lane active, to the innermost divergent construct.
  void resume_after(int step) {
    for (auto construct = open_.rbegin(); construct != open_.rend(); ++construct) {
      if (divergence_[construct->id].divergent) return construct->to_resume.push_back(step);
    }
  }

  void open(Id id) {
    const ir::Instruction& instruction = kernel_[id];
    int level = open_.empty() ? 0 : open_.back().level;
    if (divergence_[id].divergent) level += level == 0 ? 1 : 2;
    if (level >= std::numeric_limits<std::uint16_t>::max()) internal_error("a kernel nests too deeply");
    Construct construct{id, static_cast<std::uint16_t>(level), vectors_.size()};

    Place& counter = places_[id];
    if (instruction.code == Code::loop || instruction.code == Code::lanes) {
      const Spread spread = instruction.code == Code::loop ? divergence_[id].spread : Spread::uniform;
      counter = compute_into(fresh(spread, instruction.type), Code::bitcast, {places_[instruction.a]});
    }
    construct.top = next_step();
    if (instruction.code == Code::when) {
      construct.to_else = {branch(places_[instruction.a], construct.level)};
    } else if (instruction.code == Code::loop) {
      const Place below = compute(Code::less, DType::boolean, {counter, places_[instruction.b]});
      construct.to_end = {branch(below, construct.level)};
    } else if (instruction.code == Code::lanes) {
      construct.to_end = {control(Control::next_lanes, 0, counter.slot, places_[instruction.b].slot)};
      counter = {Spread::affine, DType::int64, counter.slot, one_.slot};
    }
    open_.push_back(std::move(construct));
  }

  void otherwise() {
    Construct& construct = open_.back();
    vectors_.resize(construct.known_vectors);
    land(construct.to_resume);
    const bool divergent = divergence_[construct.id].divergent;
    construct.to_end.push_back(control(divergent ? Control::exchange : Control::jump, construct.level));
    land(construct.to_else);
  }

  void leave(Id id) {
    const Id target = kernel_[id].a;
    auto construct = open_.rbegin();
    while (construct->id != target) ++construct;
    if (divergence_.diverges_between(target, id)) {
      resume_after(control(Control::park, construct->level));
    } else {
      construct->to_end.push_back(control(Control::jump));
    }
  }

  void close() {
    Construct construct = std::move(open_.back());
    open_.pop_back();
    const ir::Instruction& opening = kernel_[construct.id];
    const Place counter = places_[construct.id];
    if (opening.code == Code::lanes) {
      compute_into(base_of(counter), Code::add, {base_of(counter), width_});
    } else if (opening.code == Code::loop && counter.spread == Spread::uniform) {
      compute_into(counter, Code::add, {counter, places_[opening.c]});
    } else if (opening.code == Code::loop) {
      compute_into(counter, Code::bitcast, {compute(Code::add, counter.type, {counter, places_[opening.c]})});
    }
    if (opening.code != Code::when && opening.code != Code::region) {
      const int back = control(opening.flags & ir::unbounded ? Control::jump_or_exit : Control::jump);
      program_.steps[back].jump = construct.top - back;
    }
    vectors_.resize(construct.known_vectors);
    land(construct.to_end);
    land(construct.to_resume);
    if (divergence_[construct.id].divergent) resume_after(control(Control::wake, construct.level));
    land(construct.to_else);
  }

  void translate(Id id) {
    const ir::Instruction& instruction = kernel_[id];
    const Spread spread = divergence_[id].spread;
    Place& place = places_[id];
    if (opens_construct(instruction.code)) return open(id);
    if (instruction.code == Code::load || instruction.code == Code::store || is_atomic(instruction.code)) {
      place = access(id);
      return;
    }
    switch (instruction.code) {
      case Code::literal: break;
      case Code::parameter:
      case Code::global:
        place = {Spread::uniform, instruction.type, static_cast<int>(instruction.immediate)};
        break;
      case Code::block_index: place = {Spread::uniform, DType::int64, program_.block_slot}; break;
      case Code::shared:
      case Code::local:
        place.slot = add_slot({spread == Spread::uniform ? Kind::common_local : Kind::lane_local,
                               instruction.immediate * size_of(instruction.type)});
        append({.action = control_action(Control::address), .result = place.slot});
        break;
      case Code::variable:
      case Code::get:
        place = compute_into(fresh(spread, instruction.type), Code::bitcast, {places_[instruction.a]});
        break;
      case Code::set: return assign(places_[instruction.a], places_[instruction.b]);
      case Code::otherwise: return otherwise();
      case Code::leave: return leave(id);
      case Code::end: return close();
      default: place = arithmetic(id);
    }
  }

  const ir::Kernel& kernel_;
  const Divergence divergence_;
  Program program_;
  std::vector<Place> places_;
  std::vector<Storage> storage_;
  std::vector<Construct> open_;
  /// The uniform and affine values that have been spread into registers in the open constructs.
  std::vector<std::pair<Origin, Input>> vectors_;
  std::map<Origin, std::size_t>
      latest_vector_;  ///< where each was last put, which may have been closed since
  Place zero_, one_, width_;
};

}  // namespace

Program translate(const ir::Kernel& kernel) { return Translator(kernel).translate(); }

}  // namespace offhand::backends::cpu
