defmodule Offhand.ArrayTest do
  use ExUnit.Case

  import Offhand.Support

  alias Offhand.Array

  doctest Offhand
  doctest Offhand.Array

  @s32 {:s, 32}

  test "every type comes back with its bits" do
    bytes = :rand.bytes(96)

    for type <- ~w(s8 s16 s32 s64 u8 u16 u32 u64 f16 bf16 f32 f64 c64 c128)a do
      bits = type |> to_string() |> String.replace(~r/\D/, "") |> String.to_integer()
      assert Array.to_binary(Array.from_binary(bytes, type, {2, div(384, bits)})) == bytes
    end
  end

  test "an array may be empty, and a binary may start inside a byte" do
    assert Array.to_binary(Array.from_binary("", :f32, {0, 3})) == ""
    <<_::3, shifted::binary-size(4), _::5>> = <<0::3, 7::32-native, 0::5>>
    assert numbers(Array.from_binary(shifted, :s32, {})) == [7]
  end

  test "a chain of operations is one kernel, and nothing runs before it is read" do
    a = array(1..100, @s32)
    chain = fn -> Enum.reduce(1..5, a, &Array.elementwise(:add, [&2, &1])) end
    assert growth(:kernels_launched, chain) == 0

    assert growth(:kernels_launched, fn -> assert numbers(chain.()) == Enum.to_list(16..115) end) ==
             1
  end

  test "a chain of any length is computed" do
    total = Enum.reduce(1..5000, array([0], @s32), &Array.elementwise(:add, [&2, &1]))
    assert numbers(total) == [12_502_500]
  end

  test "eval stores the arrays in a nest of terms" do
    a = array(1..3, @s32)
    nest = %{pair: {Array.elementwise(:negative, [a]), [Array.elementwise(:square, [a]), :other]}}
    assert Offhand.plan(nest) =~ "square"
    assert Offhand.eval(nest) == nest
    refute Offhand.plan(nest) =~ "square"
    assert Offhand.sync() == :ok
  end

  test "operations are called by name, with options" do
    a = array([3, 1, 2, 9, 1, 4], {:s, 32}, {2, 3})
    assert numbers(Array.call(:sum, [a], axes: 1, dtype: :f64)) == [6.0, 14.0]

    assert numbers(Array.call(:concat, [[a, Array.call(:multiply, [a, 0.5])]], axis: nil))
           |> length() == 12

    assert numbers(Array.call(:pad, [a, [0, 1], 0], mode: :edge)) == [3, 3, 1, 2, 9, 9, 1, 4]
    assert numbers(Array.call(:isin, [a, 1])) == [0, 1, 0, 0, 1, 0]

    assert Enum.map(Array.call(:unique_counts, [a]), &numbers/1) == [
             [1, 2, 3, 4, 9],
             [2, 1, 1, 1, 1]
           ]

    assert_raise ArgumentError, ~r/no option :axis; it is called as sum/, fn ->
      Array.call(:sum, [a], axis: 0)
    end

    assert_raise ArgumentError, ~r/never changes/, fn -> Array.call(:assign, [a, 0]) end
    assert_raise ArgumentError, ~r/name of an operation/, fn -> Array.call(:sync, []) end
  end

  test "bad arguments are refused by name" do
    a = array(1..3, @s32)

    for {message, call} <- [
          {~r/takes 8 bytes, but the binary has 9/,
           fn -> Array.from_binary(<<0::72>>, :f32, {2}) end},
          {~r/but the binary has 0/, fn -> Array.from_binary("", :u8, {2 ** 70}) end},
          {~r/expected a binary/, fn -> Array.from_binary([1], :u8, {1}) end},
          {~r/expected a type/, fn -> Array.from_binary(<<1>>, {:pred, 8}, {1}) end},
          {~r/expected a shape/, fn -> Array.from_binary(<<1>>, :u8, {-1, -1}) end},
          {~r/expected a device/, fn -> Array.from_binary(<<1>>, :u8, {1}, device: :cuda) end},
          {~r/unknown keys/, fn -> Array.from_binary(<<1>>, :u8, {1}, devise: "cpu") end},
          {~r/elementwise operation, got: plus/, fn -> Array.elementwise(:plus, [a, a]) end},
          {~r/arrays of one type/, fn -> Array.elementwise(:add, [a, Array.as_type(a, :u8)]) end},
          {~r/arrays of one type/, fn -> Array.elementwise(:add, [1, 2]) end},
          {~r/arrays of one type/, fn -> Array.elementwise(:add, [a, "2"]) end},
          {~r/a float cannot/, fn -> Array.elementwise(:add, [a, 0.5]) end},
          {~r/64 bits/, fn -> Array.elementwise(:add, [a, 2 ** 64]) end},
          {~r/does not belong to this VM/, fn -> Array.to_binary(%{a | ref: make_ref()}) end}
        ] do
      assert_raise ArgumentError, message, call
    end
  end

  test "the core's errors keep their messages" do
    a = array(1..3, @s32)

    for {message, call} <- [
          {~r/shapes \(3,?\) and \(2,?\)/,
           fn -> Array.elementwise(:add, [a, array(1..2, @s32)]) end},
          {~r/exp: is not defined for int32/, fn -> Array.elementwise(:exp, [a]) end},
          {~r/add: takes 2 operands/, fn -> Array.elementwise(:add, [a]) end},
          {~r/64 axes/, fn -> Array.from_binary(<<1>>, :u8, Tuple.duplicate(1, 65)) end},
          {~r/abacus/, fn -> Array.from_binary(<<1>>, :u8, {1}, device: "abacus") end}
        ] do
      assert_raise RuntimeError, message, call
    end
  end

  test "a result too large for any device is refused" do
    long = :binary.copy(<<1>>, 2 ** 22)
    factors = for shape <- [{2 ** 22}, {2 ** 22, 1}], do: Array.from_binary(long, :u8, shape)

    assert_raise RuntimeError, ~r/out of memory/, fn ->
      Array.to_binary(Array.elementwise(:multiply, factors))
    end
  end
end
