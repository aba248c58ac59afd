defmodule Offhand.Layout do
  @moduledoc false
  # Views and padding. Shapes here are lists.

  alias Offhand.{Array, Expression, Native}

  @type extents :: [non_neg_integer]
  @type padding :: [{low :: integer, high :: integer, interior :: non_neg_integer}]

  @spec extents(Array.t()) :: extents
  def extents(array), do: Tuple.to_list(array.shape)

  @spec axes(Array.t()) :: [non_neg_integer]
  def axes(array), do: span(0, tuple_size(array.shape))

  @doc "The extents of some axes."
  @spec extents(Array.t(), [non_neg_integer]) :: extents
  def extents(array, axes), do: Enum.map(axes, &elem(array.shape, &1))

  @spec span(integer, non_neg_integer) :: [integer]
  def span(first, count), do: Enum.to_list(first..(first + count - 1)//1)

  @spec ones(non_neg_integer) :: extents
  def ones(count), do: List.duplicate(1, count)

  @spec reshape(Array.t(), extents) :: Array.t()
  def reshape(array, extents), do: view(:reshape, array, extents, extents(array))

  @spec broadcast(Array.t(), extents) :: Array.t()
  def broadcast(array, extents), do: view(:broadcast_to, array, extents, extents(array))

  @spec permute(Array.t(), [non_neg_integer]) :: Array.t()
  def permute(array, order), do: view(:permute_dims, array, order, axes(array))

  @doc "Undoes `permute/2`."
  @spec unpermute(Array.t(), [non_neg_integer]) :: Array.t()
  def unpermute(array, order) do
    permute(array, order |> Enum.with_index() |> Enum.sort() |> Enum.map(&elem(&1, 1)))
  end

  @spec flip(Array.t(), [non_neg_integer]) :: Array.t()
  def flip(array, axes), do: view(:flip, array, axes, [])

  @doc "Takes `{start, stop, step}` along each of the first axes."
  @spec slice(Array.t(), [{integer, integer, pos_integer}]) :: Array.t()
  def slice(array, ranges), do: Native.call(:sliced, [array, ranges])

  @doc "Gives it axes of extent 1, so that it broadcasts over `count` more."
  @spec trail(Array.t(), non_neg_integer) :: Array.t()
  def trail(array, count), do: reshape(array, extents(array) ++ ones(count))

  @doc "Each element's position along one axis of `extents`, in a shape that broadcasts to those."
  @spec coordinate(extents, non_neg_integer, String.t() | nil) :: Array.t()
  def coordinate(extents, axis, device) do
    [extent | later] = Enum.drop(extents, axis)
    type = if extent < 2 ** 31, do: {:s, 32}, else: {:s, 64}
    Native.call(:index, [type, [extent | ones(length(later))], device])
  end

  @doc "Pads with a scalar of the array's type. A negative width crops."
  @spec pad(Array.t(), Expression.t(), padding) :: Array.t()
  def pad(array, value, padding) do
    grown =
      grow(array, value, for({low, high, gap} <- padding, do: {max(low, 0), max(high, 0), gap}))

    if Enum.all?(padding, fn {low, high, _} -> low >= 0 and high >= 0 end) do
      grown
    else
      crop = fn {low, high, _}, extent -> {max(-low, 0), extent + min(high, 0), 1} end
      slice(grown, Enum.zip_with(padding, extents(grown), crop))
    end
  end

  defp grow(array, value, padding) do
    cond do
      Enum.all?(padding, &(&1 == {0, 0, 0})) ->
        array

      match?({:number, _, _}, value) and Enum.all?(padding, &(elem(&1, 2) == 0)) ->
        [lows, highs] = for side <- [0, 1], do: Enum.map(padding, &elem(&1, side))
        Native.call(:pad, [array, lows, highs, :constant, value])

      true ->
        {ranges, extents} = padding |> Enum.zip_with(extents(array), &spread/2) |> Enum.unzip()
        background = broadcast(Expression.run(value, array.device), extents)
        Native.call(:put, [background, ranges, array])
    end
  end

  defp spread({low, high, gap}, extent) do
    stop = low + extent + (extent - 1) * gap
    {{low, stop, gap + 1}, stop + high}
  end

  defp view(_operation, array, unchanged, unchanged), do: array
  defp view(operation, array, argument, _unchanged), do: Native.call(operation, [array, argument])
end
