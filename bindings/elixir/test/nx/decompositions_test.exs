if Code.ensure_loaded?(Nx) do
  defmodule Offhand.DecompositionsTest do
    # Gradients are checked against central differences, since Nx's own are the thing in question.
    use ExUnit.Case

    import Nx.Defn
    import Offhand.Support, only: [forget_faults: 0, growth: 2]

    alias Nx.LinAlg

    @compilers [Offhand.Compiler, Nx.Defn.Evaluator]

    setup do
      Nx.default_backend(Offhand.Backend)
      :ok
    end

    defp run(function, arguments, compiler \\ Offhand.Compiler),
      do: Nx.Defn.jit_apply(function, arguments, compiler: compiler)

    defn scattered(options) do
      Nx.sin((Nx.iota(options[:shape], type: :f64) + options[:from]) ** 2)
    end

    defp matrix(shape), do: scattered(shape: shape, from: 1)

    defn(symmetric(a), do: a + LinAlg.adjoint(a))
    defn(definite(a), do: symmetric(a) + 2 * Nx.axis_size(a, -1) * Nx.eye(Nx.axis_size(a, -1)))
    defn(weighed(y), do: Nx.sum(y * scattered(shape: Nx.shape(y), from: 7)))

    defp assert_gradient(loss, a, compiler, tolerance) do
      way = scattered(shape: a.shape, from: 3)
      at = &Nx.to_number(loss.(Nx.add(a, Nx.multiply(way, Nx.f64(&1)))))
      expected = (at.(1.0e-6) - at.(-1.0e-6)) / 2.0e-6
      found = Nx.sum(Nx.multiply(run(&Nx.Defn.grad(&1, loss), [a], compiler), way))
      assert abs(expected) > 1.0e-3
      assert_in_delta Nx.to_number(found), expected, tolerance * abs(expected)
    end

    test "gradients do not depend on which signs the vectors have" do
      for {shape, vectors} <- [
            {{5, 5}, &elem(LinAlg.eigh(symmetric(&1)), 1)},
            {{2, 6, 6}, &elem(LinAlg.eigh(symmetric(&1), eps: 1.0e-8), 1)},
            {{6, 4}, &elem(LinAlg.svd(&1, full_matrices?: false), 0)},
            {{2, 5, 5}, &elem(LinAlg.svd(&1, max_iter: 1000), 2)},
            {{6, 4}, &elem(LinAlg.qr(&1), 0)}
          ],
          {compiler, tolerance} <- Enum.zip(@compilers, [1.0e-6, 1.0e-2]) do
        assert_gradient(&weighed(Nx.pow(vectors.(&1), 2)), matrix(shape), compiler, tolerance)
      end
    end

    test "gradients do not depend on what the axes are called" do
      a = symmetric(matrix({2, 9, 9}))

      for vectors <- [&elem(LinAlg.eigh(&1), 1), &elem(LinAlg.svd(&1, full_matrices?: false), 2)] do
        loss = &weighed(Nx.pow(Nx.devectorize(vectors.(&1), keep_names: false), 2))
        assert_gradient(&loss.(symmetric(&1)), a, Offhand.Compiler, 1.0e-6)
        expected = Nx.to_flat_list(run(&Nx.Defn.grad(&1, loss), [a]))

        for name <- [:vector, :collapsed_axes],
            named <- [Nx.vectorize(a, name), Nx.rename(a, [name, nil, nil])],
            compiler <- @compilers do
          found = Nx.to_flat_list(run(&Nx.Defn.grad(&1, loss), [named], compiler))
          for {x, y} <- Enum.zip(found, expected), do: assert_in_delta(x, y, 1.0e-3)
        end
      end
    end

    defn(onto_last_two(q), do: Nx.dot(q[[.., 3..4]], [1], q[[.., 3..4]], [1]))

    test "gradients do not depend on the choice of a basis, a reflection, a pivot or an order" do
      blocks = Nx.f64([[1, 2, 0, 0], [3, 9, 0, 0], [0, 0, 1, 2], [0, 0, 5, 1]])

      tied =
        Nx.f64([
          [3, 2, 1, 3, 1],
          [-1, 2, -1, 2, -1],
          [-2, 2, 2, 3, 0],
          [3, 0, 2, -3, 2],
          [-2, 0, 3, -3, -1]
        ])

      for {a, function} <- [
            {matrix({5, 3}), &onto_last_two(elem(LinAlg.qr(&1, mode: :complete), 0))},
            {matrix({5, 3}), &onto_last_two(elem(LinAlg.svd(&1), 0))},
            {matrix({3, 5}), &onto_last_two(Nx.transpose(elem(LinAlg.svd(&1), 2)))},
            {blocks, &Nx.pow(elem(LinAlg.qr(&1), 1), 2)},
            {Nx.pad(blocks, 0, [{0, 7, 0}, {0, 0, 0}]), &Nx.pow(elem(LinAlg.qr(&1), 1), 2)},
            {tied, &LinAlg.solve(&1, Nx.iota({5}, type: :f64))},
            {Nx.f64([[1, 1], [0, -1]]), &Nx.sum(Nx.exp(elem(LinAlg.eigh(symmetric(&1)), 0)))}
          ],
          compiler <- @compilers do
        assert_gradient(&weighed(function.(&1)), a, compiler, 1.0e-5)
      end
    end

    test "factors that take Nx's choices still multiply back" do
      spread = Nx.multiply(matrix({4, 4}), Nx.f64([1, 1.0e-3, 1.0e-6, 1.0e-9]))
      low_rank = Nx.outer(matrix({7}), matrix({3}))
      scaled = for scale <- [0, 1.0e-12, 1.0e200], do: Nx.multiply(matrix({7, 3}), Nx.f64(scale))

      for a <- [spread, low_rank, Nx.transpose(low_rank) | scaled] do
        {u, s, vt} = run(&LinAlg.svd/1, [a], Nx.Defn.Evaluator)
        {q, r} = run(&LinAlg.qr(&1, mode: :complete), [a], Nx.Defn.Evaluator)
        paired = 0..(Nx.size(s) - 1)
        atol = 1.0e-13 * Nx.to_number(s[0])

        for product <- [Nx.dot(Nx.multiply(u[[.., paired]], s), vt[paired]), Nx.dot(q, r)],
            do: assert(Nx.to_number(Nx.reduce_max(Nx.abs(Nx.subtract(product, a)))) <= atol)

        for x <- [u, vt, q] do
          error = Nx.subtract(Nx.dot(x, [0], x, [0]), Nx.eye(x.shape))
          assert Nx.to_number(Nx.reduce_max(Nx.abs(error))) < 1.0e-13
        end
      end
    end

    defn twice(a) do
      {x, _} =
        while {x = a, a}, _ <- 1..2 do
          {LinAlg.solve(definite(a), x), a}
        end

      x
    end

    test "a gradient takes no loop of Nx's, even if nothing reads the factors" do
      for function <- [
            &LinAlg.cholesky(definite(&1)),
            &LinAlg.solve(definite(&1), &1),
            &elem(LinAlg.lu(definite(&1)), 2),
            &elem(LinAlg.qr(&1), 1),
            &elem(LinAlg.eigh(symmetric(&1)), 0),
            &elem(LinAlg.svd(&1), 1)
          ] do
        loss = &weighed(function.(&1))
        assert_gradient(loss, matrix({5, 5}), Offhand.Compiler, 1.0e-6)

        for name <- [nil, :vector] do
          a = Nx.rename(matrix({2, 5, 5}), [name, nil, nil])
          expression = Nx.Defn.debug_expr_apply(&Nx.Defn.grad(&1, loss), [a])
          loop? = &(inspect(&1, limit: :infinity) =~ "= while")
          both = [expression, Offhand.Compiler.Rewriting.rewrite(expression)]
          assert Enum.map(both, loop?) == [true, false]
        end
      end
    end

    test "a gradient through a loop of float64 solves" do
      loss = &weighed(twice(&1))
      for compiler <- @compilers, do: assert_gradient(loss, matrix({3, 3}), compiler, 1.0e-5)

      # Nx's loops would take kernels for each row. So do Offhand's own, where there is no LAPACK.
      if Offhand.default_device() == "cpu" do
        [few, many] =
          for a <- [matrix({20, 20}), matrix({60, 60})] do
            growth(:kernels_launched, fn -> Nx.to_binary(run(&Nx.Defn.grad(&1, loss), [a])) end)
          end

        assert many < 1.5 * few
      end
    end

    test "a second derivative of eigenvectors" do
      inner = &weighed(Nx.pow(elem(LinAlg.eigh(symmetric(&1), eps: 1.0e-8), 1), 2))
      gradient = Nx.Defn.jit(&Nx.Defn.grad(&1, inner), on_conflict: :reuse)
      assert_gradient(&weighed(gradient.(&1)), matrix({4, 4}), Offhand.Compiler, 1.0e-3)
    end

    test "a covariance may be singular, but not indefinite" do
      sample = &Nx.Random.multivariate_normal_split(Nx.Random.key(1), &1, &2, shape: {4})

      for compiler <- @compilers,
          type <- [:f32, :f64],
          covariance <- [
            [[4, 2, 0], [2, 1, 0], [0, 0, 0]],
            [[0, 0, 0], [0, 0, 0], [0, 0, 0]],
            [[1, 1, 2], [1, 5, 6], [2, 6, 8]],
            [[2, 1, 0], [1, 2, 0], [0, 0, 1]]
          ] do
        make = fn -> [Nx.tensor([1, 2, 3], type: type), Nx.tensor(covariance, type: type)] end

        expected =
          Nx.with_default_backend(Nx.BinaryBackend, fn ->
            Nx.to_flat_list(run(sample, make.(), Nx.Defn.Evaluator))
          end)

        forget_faults()
        found = Nx.to_flat_list(run(sample, make.(), compiler))
        for {x, y} <- Enum.zip(found, expected), do: assert_in_delta(x, y, 1.0e-4)
        assert Offhand.sync() == :ok
      end

      for compiler <- @compilers, covariance <- [[[1, 2], [2, 1]], [[0, 1], [1, 1]]] do
        assert_raise RuntimeError, ~r/not positive definite/, fn ->
          Nx.to_list(run(sample, [Nx.f32([0, 0]), Nx.f32(covariance)], compiler))
        end
      end
    end

    test "a covariance that is singular only to rounding keeps its values" do
      for {order, rank} <- [{6, 2}, {40, 7}] do
        root = Nx.as_type(matrix({order, rank}), :f32)
        covariance = Nx.dot(root, [1], root, [1])
        factor = Offhand.Backend.Covariance.factor(covariance)
        error = Nx.subtract(Nx.dot(factor, [1], factor, [1]), covariance)
        assert Nx.to_number(Nx.reduce_max(Nx.abs(error))) < 1.0e-4 * rank
      end
    end
  end
end
