defmodule Offhand.Windows do
  @moduledoc false
  # Sliding windows. The options are Nx's: `:padding`, `:strides` and `:window_dilations`.

  import Offhand.Expression, only: [run: 2, step: 2, step: 3]
  import Offhand.Layout

  alias Offhand.{Array, Expression, Layout, Native, Ordering}

  @doc "A view with twice the axes: which window, then where in it."
  @spec view(Array.t(), Layout.extents(), [pos_integer], [pos_integer]) :: Array.t()
  def view(array, window, strides, dilations) do
    Native.call(:windows, [array, window, strides, dilations])
  end

  @doc "The same, after padding with `filler`. Also returns the axes within a window."
  @spec padded(Array.t(), Expression.t(), tuple, keyword) :: {Array.t(), [non_neg_integer]}
  def padded(array, filler, window, options) do
    rank = tuple_size(window)
    dilations = options[:window_dilations] || ones(rank)
    array = pad(array, filler, for({low, high} <- options[:padding], do: {low, high, 0}))
    {view(array, Tuple.to_list(window), options[:strides], dilations), span(rank, rank)}
  end

  @doc "Adds each element of `source` where its window has its last extreme, in an array of zeros."
  @spec scatter(Array.t(), :min | :max, Expression.t(), Array.t(), tuple, keyword) :: Array.t()
  def scatter(array, extreme, filler, source, window, options) do
    {windows, within} = padded(array, filler, window, options)
    winner = run(Ordering.locate(windows, extreme, within, :high), nil)

    positions =
      for {stride, axis} <- Enum.with_index(options[:strides]) do
        later = window |> Tuple.to_list() |> Enum.drop(axis + 1) |> Enum.product()

        offset =
          step(:truncating_remainder, [
            step(:truncating_divide, [winner, later]),
            elem(window, axis)
          ])

        start =
          step(:multiply, {:s, 64}, [coordinate(extents(winner), axis, array.device), stride])

        run(step(:add, [start, offset]), nil)
      end

    zero = Expression.cast(Expression.constant(0), source.type)

    grown =
      Enum.zip_with(extents(array), options[:padding], fn extent, {low, high} ->
        low + extent + high
      end)

    zeros = broadcast(run(zero, array.device), grown)

    Native.call(:scattered, [zeros, :add, positions, reshape(source, extents(winner))])
    |> pad(zero, for({low, high} <- options[:padding], do: {-low, -high, 0}))
  end
end
