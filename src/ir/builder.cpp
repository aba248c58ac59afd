#include "ir/builder.hpp"

#include <fmt/format.h>

#include <bit>

namespace offhand::ir {
namespace {

Value index_of(Builder& builder, const Operand& index) {
  if (index.value) return index.value;
  return index.as(builder, builder.kernel().model == Model::grid ? DType::int32 : DType::int64);
}

void move_vector(Code code, Memory memory, Value index, Memory local, const Operand& local_index, int count) {
  Builder& builder = *index.builder;
  builder.append({.code = code,
                  .type = memory.type(),
                  .a = memory.declaration.id,
                  .b = index.id,
                  .c = local.declaration.id,
                  .d = index_of(builder, local_index).id,
                  .immediate = static_cast<std::uint64_t>(count)});
}

}  // namespace

DType Value::type() const { return builder->kernel()[id].type; }

Value Value::to(DType type) const {
  return type == this->type() ? *this : builder->append({.code = Code::convert, .type = type, .a = id});
}

Value Value::bits_as(DType type) const {
  if (size_of(type) != size_of(this->type())) internal_error("a bitcast changes size");
  return type == this->type() ? *this : builder->append({.code = Code::bitcast, .type = type, .a = id});
}

Value Operand::as(Builder& builder, DType type) const {
  if (value) {
    if (value.type() == type) return value;
    internal_error(fmt::format("kernel {} has {} where it needs {}", builder.kernel().name,
                               offhand::name_of(value.type()), offhand::name_of(type)));
  }
  const double number = is_real ? real : static_cast<double>(integer);
  if (type == DType::float64) return builder.literal_bits(type, std::bit_cast<std::uint64_t>(number));
  if (type == DType::float32) {
    return builder.literal_bits(type, std::bit_cast<std::uint32_t>(static_cast<float>(number)));
  }
  if (is_real) internal_error("a fraction is used as an integer");
  const int spare_bits = 64 - 8 * size_of(type);
  return builder.literal_bits(type, static_cast<std::uint64_t>(integer) << spare_bits >> spare_bits);
}

Value Variable::get() const {
  return declaration.builder->append({.code = Code::get, .type = declaration.type(), .a = declaration.id});
}

void Variable::set(Operand value) const {
  Builder& builder = *declaration.builder;
  const DType type = declaration.type();
  builder.append({.code = Code::set, .type = type, .a = declaration.id, .b = value.as(builder, type).id});
}

Value Memory::load(Operand index) const {
  Builder& builder = *declaration.builder;
  return builder.append(
      {.code = Code::load, .type = type(), .a = declaration.id, .b = index_of(builder, index).id});
}

void Memory::store(Operand index, Operand value) const { atomic(Code::store, index, value); }

void Memory::load_vector(Value index, Memory local, Operand local_index, int count) const {
  move_vector(Code::load_vector, *this, index, local, local_index, count);
}

void Memory::store_vector(Value index, Memory local, Operand local_index, int count) const {
  move_vector(Code::store_vector, *this, index, local, local_index, count);
}

Value Memory::atomic(Code code, Operand index, Operand value) const {
  Builder& builder = *declaration.builder;
  return builder.append({.code = code,
                         .type = type(),
                         .a = declaration.id,
                         .b = index_of(builder, index).id,
                         .c = value.as(builder, type()).id});
}

Value Memory::atomic_swap_if(Operand index, Operand expected, Operand desired) const {
  Builder& builder = *declaration.builder;
  return builder.append({.code = Code::atomic_swap_if,
                         .type = type(),
                         .a = declaration.id,
                         .b = index_of(builder, index).id,
                         .c = expected.as(builder, type()).id,
                         .d = desired.as(builder, type()).id});
}

Builder::Builder(std::string name, Model model, int threads)
    : kernel_{.name = std::move(name), .model = model, .threads = threads} {}

Value Builder::append(Instruction instruction) {
  kernel_.code.push_back(instruction);
  return {this, static_cast<Id>(kernel_.code.size() - 1)};
}

Value Builder::literal_bits(DType type, std::uint64_t bits) {
  return append({.code = Code::literal, .type = type, .immediate = bits});
}

Value Builder::parameter(DType type, int slot) {
  return append({.code = Code::parameter, .type = type, .immediate = static_cast<std::uint64_t>(slot)});
}

Variable Builder::variable(Value initial) {
  return {append({.code = Code::variable, .type = initial.type(), .a = initial.id})};
}

Memory Builder::global(DType type, int slot, int flags) {
  return {append({.code = Code::global,
                  .type = type,
                  .flags = static_cast<std::uint16_t>(flags),
                  .immediate = static_cast<std::uint64_t>(slot)})};
}

Memory Builder::shared(DType type, std::int64_t count) {
  return {append({.code = Code::shared, .type = type, .immediate = static_cast<std::uint64_t>(count)})};
}

Memory Builder::local(DType type, std::int64_t count) {
  return {append({.code = Code::local, .type = type, .immediate = static_cast<std::uint64_t>(count)})};
}

void Builder::construct(Instruction opening, const IndexedBody& body) {
  body(append(opening));
  statement(Code::end);
}

void Builder::when(Value condition, const Body& then, const Body& otherwise) {
  construct({.code = Code::when, .a = literal(DType::boolean, condition).id}, [&](Value) {
    then();
    if (!otherwise) return;
    statement(Code::otherwise);
    otherwise();
  });
}

void Builder::loop(Operand begin, Value end, Operand step, const IndexedBody& body, int unroll) {
  const DType type = end.type();
  construct({.code = Code::loop,
             .type = type,
             .flags = static_cast<std::uint16_t>(unroll > 0 ? unrolled : 0),
             .a = literal(type, begin).id,
             .b = end.id,
             .c = literal(type, step).id,
             .immediate = static_cast<std::uint64_t>(unroll)},
            body);
}

void Builder::unroll(int count, const IndexedBody& body) {
  if (count == 1) return body(literal(DType::uint32, 0));
  loop(0, literal(DType::uint32, count), 1, body, count);
}

void Builder::repeat(const IndexedBody& body) { construct({.code = Code::repeat}, body); }
void Builder::region(const IndexedBody& body) { construct({.code = Code::region}, body); }
void Builder::leave(Value construct) { append({.code = Code::leave, .a = construct.id}); }

void Builder::lanes(Operand begin, Operand end, const IndexedBody& body) {
  constexpr DType type = DType::int64;
  construct({.code = Code::lanes, .type = type, .a = literal(type, begin).id, .b = literal(type, end).id},
            body);
}

Value Builder::block_index() {
  return append(
      {.code = Code::block_index, .type = kernel_.model == Model::grid ? DType::uint32 : DType::int64});
}

Value Builder::thread_index() { return append({.code = Code::thread_index, .type = DType::uint32}); }

Value unary(Code code, Value operand) {
  DType type = operand.type();
  if (code == Code::half_to_float) type = DType::float32;
  if (code == Code::float_to_half || code == Code::float_to_bfloat) type = DType::uint16;
  if (code == Code::ballot) type = DType::uint32;
  return operand.builder->append({.code = code, .type = type, .a = operand.id});
}

Value binary(Code code, Operand left, Operand right) {
  const Value model = left.value ? left.value : right.value;
  Builder& builder = *model.builder;
  const Value a = left.as(builder, model.type());
  const Value b = right.as(builder, model.type());

  const bool compares = code >= Code::equal && code <= Code::less_equal;
  const Instruction instruction{
      .code = code, .type = compares ? DType::boolean : model.type(), .a = a.id, .b = b.id};
  // Index arithmetic is full of these, which every later step would have to carry.
  const Id same = identical_operand(builder.kernel(), instruction);
  return same != none ? Value{&builder, same} : builder.append(instruction);
}

Value select(Value condition, Operand if_true, Operand if_false) {
  Builder& builder = *condition.builder;
  const DType type = (if_true.value ? if_true : if_false).value.type();
  return builder.append({.code = Code::select,
                         .type = type,
                         .a = builder.literal(DType::boolean, condition).id,
                         .b = if_true.as(builder, type).id,
                         .c = if_false.as(builder, type).id});
}

Value fma(Value left, Operand right, Operand addend) {
  return left.builder->append({.code = Code::fma,
                               .type = left.type(),
                               .a = left.id,
                               .b = left.like(right).id,
                               .c = left.like(addend).id});
}

Value maths(Maths function, Value first, Value second) {
  return first.builder->append({.code = Code::maths,
                                .type = first.type(),
                                .a = first.id,
                                .b = second ? first.like(second).id : none,
                                .immediate = static_cast<std::uint64_t>(function)});
}

Value shuffle(Value value, Operand lane) {
  Builder& builder = *value.builder;
  return builder.append(
      {.code = Code::shuffle, .type = value.type(), .a = value.id, .b = lane.as(builder, DType::uint32).id});
}

Value match(Value value, int bits) {
  return value.builder->append({.code = Code::match,
                                .type = DType::uint32,
                                .a = value.id,
                                .immediate = static_cast<std::uint64_t>(bits)});
}

}  // namespace offhand::ir
