defmodule Offhand.Products do
  @moduledoc false
  # Nx's options for a convolution, as the core's.

  import Offhand.Layout

  alias Offhand.{Array, Native}

  @spec convolve(Array.t(), Array.t(), keyword) :: Array.t()
  def convolve(input, kernel, options) do
    {lows, highs} = Enum.unzip(options[:padding])

    Native.call(:conv, [
      permute(input, options[:input_permutation]),
      permute(kernel, options[:kernel_permutation]),
      options[:strides],
      lows,
      highs,
      options[:kernel_dilation],
      options[:input_dilation],
      options[:feature_group_size],
      options[:batch_group_size]
    ])
    |> unpermute(options[:output_permutation])
  end
end
