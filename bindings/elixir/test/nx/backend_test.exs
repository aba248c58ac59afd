if Code.ensure_loaded?(Nx) do
  defmodule Offhand.BackendTest do
    use ExUnit.Case

    import Nx.Defn
    import Offhand.Support

    doctest Offhand.Backend

    setup do
      Nx.default_backend(Offhand.Backend)
      :ok
    end

    defp plain_formula(a, b) do
      Nx.multiply(a, b)
      |> Nx.subtract(Nx.divide(1, b))
      |> Nx.add(Nx.divide(b, Nx.add(a, Nx.iota(a.shape, type: :f32))))
    end

    defnp(formula(a, b), do: a * b - 1 / b + b / (a + Nx.iota(Nx.shape(a), type: :f32)))

    defnp(eighth_power(x), do: while(x, _ <- 1..3, do: x * x))

    test "the formula is one kernel, in plain code and under defn" do
      [a, b] = for value <- [1.2, 2.7], do: Nx.tensor(List.duplicate(value, 64))

      for compute <- [&plain_formula/2, &formula/2] do
        assert growth(:kernels_launched, fn ->
                 result = Nx.to_flat_list(compute.(a, b))
                 assert_in_delta hd(result), 5.11963, 1.0e-5
                 assert_in_delta List.last(result), 2.91169, 1.0e-5
               end) == 1
      end
    end

    test "the short way in ignores the default back end, and keeps precision and shape" do
      Nx.default_backend(Nx.BinaryBackend)
      assert %{data: %Offhand.Backend{}} = Offhand.add_s32(Nx.iota({2}), [1, 2])
      assert Nx.to_list(Offhand.add(0.1, 0.2, :f64)) == [0.1 + 0.2]
      assert Nx.to_list(Offhand.add(2 ** 40, 1, {:s, 64})) == [2 ** 40 + 1]
      assert Nx.to_number(Offhand.add(Nx.tensor(1.9), Nx.tensor(1.9), :s16)) == 2

      assert_raise RuntimeError, ~r/\{2, 1\} and \{2\}/, fn ->
        Offhand.add_s32([[1], [2]], [1, 2])
      end
    end

    test "each number of a list is cast on its own" do
      assert Nx.to_list(Offhand.add([2 ** 60 + 1, 0.5], [0, 0], :s64)) == [2 ** 60 + 1, 0]
      assert Nx.to_list(Offhand.add([300, 1.5], [0, 0], :u8)) == [44, 1]

      floats = [-300.0, -1.5, 300.0, :nan, :infinity, :neg_infinity]

      for type <- [:s8, :u8, :s64], zeros = List.duplicate(0, 6) do
        assert Nx.to_list(Offhand.add(floats, zeros, type)) ==
                 Nx.to_list(Offhand.add(Nx.tensor(floats), zeros, type))
      end
    end

    test "integers narrower than a byte are inspected" do
      assert inspect(Nx.tensor([-8, 7, 1], type: :s4)) =~ "s4[3]\n  [-8, 7, 1]"
      assert inspect(Nx.tensor([3, 2, 1, 0], type: :u2), limit: 2) =~ "[3, 2, ...]"
      assert inspect(Nx.tensor(9, type: :u4)) =~ "u4\n  9"
    end

    test "a device is checked where it is named" do
      assert Offhand.device(Nx.add(Nx.iota({2}), 1)) == Offhand.default_device()

      assert_raise RuntimeError, ~r/cuda:99/, fn ->
        Nx.tensor(1, backend: {Offhand.Backend, device: "cuda:99"})
      end

      assert_raise ArgumentError, ~r/client/, fn ->
        Nx.default_backend({Offhand.Backend, client: :cuda})
      end
    end

    test "tensors move between devices, and constants join them" do
      for device <- Offhand.devices() do
        moved = Nx.backend_transfer(Nx.tensor([1, 2]), {Offhand.Backend, device: device})
        result = moved |> Nx.add(Nx.iota({2})) |> Nx.multiply(Nx.divide(1, 2))
        assert Offhand.device(result) == device
        assert Nx.to_list(result) == [0.5, 1.5]
      end
    end

    test "deallocating frees at once, and leaves other tensors alone" do
      settle()
      x = Nx.from_binary(<<0::size(2 ** 20)-unit(8)>>, :f32)
      assert Nx.to_number(Nx.sum(Nx.add(x, 1))) == 2 ** 18
      assert Nx.backend_deallocate(Nx.pad(x, 0, [{0, 0, 0}])) == :ok
      copy = Nx.backend_copy(x, Offhand.Backend)
      assert growth(:bytes_in_use, fn -> Nx.backend_deallocate(x) end) <= -(2 ** 20)
      assert Nx.backend_deallocate(x) == :already_deallocated
      assert_raise ArgumentError, ~r/deallocated/, fn -> Nx.add(x, 1) end
      assert %{data: %Nx.BinaryBackend{}} = Nx.backend_transfer(copy)
      assert Nx.backend_deallocate(copy) == :already_deallocated
    end

    test "a part of a large tensor is inspected, and one too large is refused" do
      huge = Nx.broadcast(1.5, {2 ** 22, 2 ** 22})
      assert inspect(huge, limit: 2) =~ "[1.5, 1.5, ...]"
      assert_raise RuntimeError, ~r/out of memory/, fn -> Nx.to_binary(huge) end
    end

    test "batches and serialization" do
      x = Nx.iota({5, 2})

      assert Enum.map(Nx.to_batched(x, 3), &Nx.to_flat_list/1) == [
               [0, 1, 2, 3, 4, 5],
               [6, 7, 8, 9, 0, 1]
             ]

      assert Enum.count(Nx.to_batched(x, 3, leftover: :discard)) == 1
      assert x |> Nx.serialize() |> Nx.deserialize() |> Nx.to_list() == Nx.to_list(x)
    end

    test "a reducer may read its arguments" do
      keep_even = fn x, total ->
        if rem(Nx.to_number(x), 2) == 0, do: Nx.add(x, total), else: total
      end

      assert Nx.to_list(Nx.reduce(Nx.iota({3, 3}), 0, [axes: [1]], keep_even)) == [2, 4, 14]
    end

    test "a bad index or matrix names the call and its line" do
      x = Nx.iota({2, 3})
      at = Nx.tensor([[5]])
      singular = Nx.broadcast(0, {5, 5})
      rows = Nx.vectorize(x, :rows)

      for {call, line, result} <- [
            {"take/3", __ENV__.line, Nx.take(x, at, axis: 1)},
            {"take/3", __ENV__.line, Nx.take(rows, Nx.vectorize(Nx.tile(at, [2, 1]), :rows))},
            {"gather/3", __ENV__.line, Nx.gather(x, at, axes: [1])},
            {"take_along_axis/3", __ENV__.line, Nx.take_along_axis(x, Nx.add(x, 1), axis: 1)},
            {"indexed_add/4", __ENV__.line, Nx.indexed_add(x, at, Nx.iota({1, 2}), axes: [1])},
            {"indexed_put/4", __ENV__.line, Nx.indexed_put(x, at, Nx.iota({1, 2}), axes: [1])}
          ] do
        message = ~r"^Nx.#{call}: index \d is out of bounds for axis 1 .*_test.exs:#{line}$"
        assert_raise RuntimeError, message, fn -> Nx.to_binary(result) end
      end

      {factor, line} = {Nx.LinAlg.cholesky(singular), __ENV__.line}
      message = ~r"^cholesky: the matrix is .*_test.exs:#{line}$"
      assert_raise RuntimeError, message, fn -> Nx.to_binary(factor) end
    end

    test "a singular solve raises at the call, as in Nx" do
      last_singular = Nx.stack([Nx.eye(5), Nx.broadcast(0, {5, 5})])
      Offhand.Support.forget_faults()

      for solve <- [&Nx.LinAlg.solve/2, &Nx.LinAlg.triangular_solve/2],
          solve <- [solve, Nx.Defn.jit(solve, compiler: Nx.Defn.Evaluator)] do
        assert_raise ArgumentError, "can't solve for singular matrix", fn ->
          solve.(last_singular, last_singular)
        end
      end

      assert Offhand.sync() == :ok
    end

    test "the gradient of a counted loop waits for nothing" do
      x = Nx.tensor([0.5, 2.0])
      gradient = fn -> send(self(), Nx.Defn.grad(x, &Nx.sum(eighth_power(&1)))) end
      assert Offhand.Support.growth(:kernels_launched, gradient) == 0
      assert_received %Nx.Tensor{} = found
      assert Nx.to_list(found) == [0.0625, 1024.0]
    end

    test "a network trains to the same loss as on Nx.BinaryBackend" do
      output = elixir(["-r", Path.expand("../../examples/training.exs", __DIR__)])
      losses = for [_, loss] <- Regex.scan(~r/loss ([\d.e-]+)/, output), do: String.to_float(loss)
      assert [first, last, reference_first, reference_last] = losses
      assert last < first / 10
      assert_in_delta first, reference_first, 1.0e-5 * first
      assert_in_delta last, reference_last, 1.0e-3 * last
    end

    test "the first example prints what the manual says" do
      output = elixir(["-r", Path.expand("../../examples/first_steps.exs", __DIR__)])
      assert output =~ ~r/\[5.11963, 4.0969\d*, 3.7133\d*, 3.5124\d*\]/
      assert output =~ "[3, 3, 3, 3]"
    end
  end
end
