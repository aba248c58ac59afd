defmodule Offhand.Array do
  @moduledoc """
  Arrays on a device, made from binaries. This is the layer beneath `Offhand.Backend`, and it
  needs no Nx.

      iex> a = Offhand.Array.from_binary(<<1, 2, 3>>, :u8, {3})
      iex> squares = Offhand.Array.elementwise(:multiply, [a, a])
      iex> Offhand.Array.to_binary(Offhand.Array.elementwise(:add, [squares, 100]))
      <<101, 104, 109>>

  An array never changes, and any process of the node may use it. Its fields `:type`, `:shape`
  and `:device` are public. Operations are only recorded, and run fused when a result is read.
  """

  alias Offhand.{Expression, Garbage, Native}

  @derive {Inspect, only: [:type, :shape, :device]}
  @enforce_keys [:ref, :type, :shape, :device]
  defstruct @enforce_keys

  @typedoc "`{:s | :u, 8 | 16 | 32 | 64}`, `{:f, 16 | 32 | 64}`, `{:bf, 16}` or `{:c, 64 | 128}`"
  @type type :: {atom, pos_integer}
  @type t :: %__MODULE__{ref: reference | integer, type: type, shape: tuple, device: String.t()}

  @sizes [s: [8, 16, 32, 64], u: [8, 16, 32, 64], f: [16, 32, 64], bf: [16], c: [64, 128]]
  @types for {kind, sizes} <- @sizes,
             bits <- sizes,
             name <- [{kind, bits}, :"#{kind}#{bits}"],
             into: %{},
             do: {name, {kind, bits}}

  @doc """
  Copies row-major elements, in native byte order, to a device.

  `type` is a pair such as `{:f, 32}`, or an atom such as `:f32`. The only option is `:device`.

      iex> Offhand.Array.from_binary(<<1, 2, 3, 4>>, :s16, {2, 1}, device: "cpu").type
      {:s, 16}

      iex> Offhand.Array.from_binary(<<1, 2, 3>>, :s16, {2})
      ** (ArgumentError) shape {2} of type {:s, 16} takes 4 bytes, but the binary has 3
  """
  @spec from_binary(binary, type | atom, tuple, keyword) :: t
  def from_binary(binary, type, shape, options \\ []) do
    device = Keyword.validate!(options, [:device])[:device]
    {_, bits} = type = type!(type)
    bytes = size!(shape) * div(bits, 8)

    unless is_binary(binary) do
      raise ArgumentError, "expected a binary, got: #{inspect(binary, limit: 8)}"
    end

    if byte_size(binary) != bytes do
      raise ArgumentError,
            "shape #{inspect(shape)} of type #{inspect(type)} takes #{bytes} bytes, " <>
              "but the binary has #{byte_size(binary)}"
    end

    Native.call(:from_binary, [binary, type, shape, device && Native.device_name(device)])
  end

  @doc "Computes the array, waits for it, and returns its elements in row-major order."
  @spec to_binary(t) :: binary
  def to_binary(%__MODULE__{} = array), do: Native.call(:to_binary, [array])

  @doc """
  Records an operation that is named as in C++ and the Python Array API: `:add`, `:exp`, `:less`.

  The arrays must have one type, which plain numbers take too, and their shapes broadcast.
  Comparisons give `{:u, 8}`.

      iex> a = Offhand.Array.from_binary(<<1, 2, 3>>, :u8, {3})
      iex> Offhand.Array.to_binary(Offhand.Array.elementwise(:less, [a, 3]))
      <<1, 1, 0>>
  """
  @spec elementwise(atom, [t | number]) :: t
  def elementwise(operation, operands) when is_atom(operation) and is_list(operands) do
    type = common_type!(operation, operands)
    Expression.step(operation, type, operands) |> Expression.run(nil) |> without_bools()
  end

  @doc """
  Calls any of the library's operations by name, as `docs/reference/operations.md` lists them, but those
  that write.

  The arguments go by position, and the options by the names of the parameters. Types are
  promoted as in C++. Several results come as a list.

      iex> a = Offhand.Array.from_binary(<<3, 1, 2, 9>>, :u8, {2, 2})
      iex> Offhand.Array.to_binary(Offhand.Array.call(:sort, [a], descending: true))
      <<3, 1, 9, 2>>
  """
  @spec call(atom, [term], keyword) :: t | [t]
  def call(operation, arguments, options \\ []) when is_atom(operation) and is_list(arguments) do
    named = for {name, argument} <- options, do: {:named, name, argument}
    without_bools(Native.call(:entry, [operation, arguments ++ named, nil]))
  end

  defp without_bools(%{type: {:pred, 8}} = array), do: as_type(array, :u8)
  defp without_bools(arrays) when is_list(arrays), do: Enum.map(arrays, &without_bools/1)
  defp without_bools(array), do: array

  @doc """
  Converts the elements. Integers wrap, and floats truncate and saturate.

      iex> a = Offhand.Array.from_binary(<<-7.5::float-32-native>>, :f32, {})
      iex> a |> Offhand.Array.as_type(:s8) |> Offhand.Array.to_binary()
      <<-7::signed>>
  """
  @spec as_type(t, type | atom) :: t
  def as_type(%__MODULE__{} = array, type) do
    Expression.run(Expression.step(:cast, type!(type), [array]), nil)
  end

  @doc """
  Frees the array's memory now, unless a view of it or a result not yet computed still needs it.

  Using the array afterwards is an `ArgumentError`, in every process.
  """
  @spec deallocate(t) :: :ok | :already_deallocated
  def deallocate(%__MODULE__{} = array) do
    with :held <- Native.call(:deallocate, [array]) do
      # What holds it is most often a forgotten step of some earlier computation.
      Garbage.collect(:own)
      Native.call(:eval, [[]])
    end
  end

  defp type!(type) do
    @types[type] || raise ArgumentError, "expected a type such as :s32, got: #{inspect(type)}"
  end

  defp size!(shape) do
    unless is_tuple(shape) and Enum.all?(Tuple.to_list(shape), &(is_integer(&1) and &1 >= 0)) do
      raise ArgumentError, "expected a shape such as {2, 3}, got: #{inspect(shape)}"
    end

    Tuple.product(shape)
  end

  defp common_type!(operation, operands) do
    {numbers, arrays} = Enum.split_with(operands, &is_number/1)

    case Enum.uniq_by(arrays, &(is_struct(&1, __MODULE__) && &1.type)) do
      [%__MODULE__{type: {kind, _} = type}] ->
        if kind in [:s, :u] and Enum.any?(numbers, &is_float/1) do
          raise ArgumentError, "#{operation}: a float cannot take the type #{inspect(type)}"
        end

        type

      _ ->
        raise ArgumentError,
              "#{operation}: expected arrays of one type and numbers, got: #{inspect(operands)}"
    end
  end
end
