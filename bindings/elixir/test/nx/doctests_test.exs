if Code.ensure_loaded?(Nx) do
  defmodule Offhand.CompilingBackend do
    # Most doctests call no `defn`. This back end makes a compiled function of each operation.
    alias Nx.Defn.Composite

    defstruct [:data]

    def init(options), do: options

    def backend_copy(tensor, backend, options) do
      backend.from_binary(tensor, Nx.to_binary(tensor), options)
    end

    def backend_transfer(tensor, Nx.Tensor, _options), do: Nx.backend_transfer(unwrap(tensor))
    def backend_transfer(tensor, backend, options), do: backend_copy(tensor, backend, options)

    def to_batched(out, tensor, options),
      do: Stream.map(Offhand.Backend.to_batched(out, unwrap(tensor), options), &wrap/1)

    def from_binary(out, binary, options),
      do: wrap(Offhand.Backend.from_binary(out, binary, options))

    def constant(out, number, options), do: wrap(Offhand.Backend.constant(out, number, options))

    for {name, arity} <- Nx.Backend.behaviour_info(:callbacks),
        not Module.defines?(__MODULE__, {name, arity}) do
      arguments = Macro.generate_arguments(arity, __MODULE__)

      if name in ~w(to_binary inspect backend_deallocate from_pointer to_pointer)a do
        def unquote(name)(unquote_splicing(arguments)),
          do: apply(Offhand.Backend, unquote(name), Enum.map(unquote(arguments), &unwrap/1))
      else
        def unquote(name)(unquote_splicing(arguments)),
          do: compiled(unquote(name), unquote(arguments))
      end
    end

    defp compiled(name, all) do
      {fixed, arguments} = Enum.split(all, if(name == :block, do: 2, else: 1))
      {_, tensors} = walk(arguments, [], &{&1, &2 ++ [unwrap(&1)]})

      function = fn parameters ->
        {arguments, []} =
          walk(arguments, Tuple.to_list(parameters), fn _, [p | rest] -> {p, rest} end)

        apply(Nx.Defn.Expr, name, fixed ++ arguments)
      end

      Nx.Defn.jit_apply(function, [List.to_tuple(tensors)], cache: false, on_conflict: :force)
    end

    # It is the compiler too, so that the results of a `defn` are its tensors.
    def __jit__(key, vars, function, arguments, options) do
      for result <- Offhand.Compiler.__jit__(key, vars, function, arguments, options),
          do: Composite.traverse(result, &wrap/1)
    end

    defp walk(%Nx.Tensor{} = tensor, seen, visit), do: visit.(tensor, seen)

    defp walk(list, seen, visit) when is_list(list),
      do: Enum.map_reduce(list, seen, &walk(&1, &2, visit))

    defp walk(other, seen, _visit), do: {other, seen}

    defp wrap(tensor), do: %{tensor | data: %__MODULE__{data: tensor.data}}
    defp unwrap(%Nx.Tensor{data: %__MODULE__{data: data}} = tensor), do: %{tensor | data: data}
    defp unwrap(other), do: other
  end

  defmodule Offhand.DoctestsTest do
    # Nx's own doctests, all of them. They compare printed digits. Where those differ, the numbers must
    # be as close to the documented ones as the reason allows, and the doctest goes on from there.
    use ExUnit.Case

    import Offhand.Support, only: [growth: 2]

    for module <- [Nx, Nx.Random, Nx.LinAlg] do
      defmodule Module.concat(__MODULE__, module) do
        use ExUnit.Case, register: false
        doctest module
      end
    end

    @nothing_raised "Doctest failed: expected exception ArgumentError but nothing was raised"

    for {way, backend, compiler} <- [
          {"the back end", Offhand.Backend, Nx.Defn.Evaluator},
          {"the compiler", Offhand.CompilingBackend, Offhand.CompilingBackend}
        ] do
      describe "under #{way}:" do
        setup do
          Nx.default_backend(unquote(backend))
          Nx.Defn.default_options(compiler: unquote(compiler))
          :ok
        end

        test "Nx" do
          outcomes = run(Nx)
          assert length(outcomes) > 900

          if on_cpu?(),
            do: assert(Enum.count(outcomes, &(&1.reasons == [])) >= 0.95 * length(outcomes))
        end

        test "Nx.Random" do
          outcomes = run(Nx.Random)
          assert length(outcomes) > 25
          if on_cpu?(), do: assert(Enum.filter(outcomes, &(&1.reasons != [])) == [])
          # That one makes a key from the clock and never reads it, so nothing need be computed.
          idle = for %{kernels: 0, name: name} <- outcomes, do: name
          assert idle -- [:"doctest module Nx.Random (2)"] == []
        end

        test "Nx.LinAlg" do
          assert length(run(Nx.LinAlg)) > 100
        end
      end
    end

    defp on_cpu?, do: Offhand.default_device() == "cpu"

    defp run(module) do
      tests = Module.concat(__MODULE__, module)
      names = for {name, 1} <- tests.__info__(:functions), "#{name}" =~ ~r/^doctest /, do: name
      outcomes = Enum.map(names, &outcome(tests, &1))
      {exact, others} = Enum.split_with(outcomes, &(&1.reasons == []))

      IO.puts(
        "\n#{inspect(module)} on #{Offhand.default_device()}, #{inspect(Nx.Defn.default_options())}: #{length(exact)} of #{length(names)} doctests match exactly"
      )

      for {reasons, inexact} <- Enum.group_by(others, & &1.reasons, & &1.name) do
        functions = inexact |> Enum.map(&Enum.at(String.split("#{&1}"), 1)) |> Enum.uniq()

        IO.puts(
          "  #{length(inexact)} #{Enum.join(reasons, " and ")}: #{Enum.join(functions, ", ")}"
        )
      end

      failed = for %{name: name, error: e} <- outcomes, e, do: "#{name}: #{Exception.message(e)}"
      assert failed == [], Enum.join(failed, "\n")
      outcomes
    end

    defp outcome(tests, name) do
      kernels =
        growth(:kernels_launched, fn -> send(self(), {name, verify(tests, name, %{})}) end)

      assert_received {^name, {reasons, error}}
      %{name: name, reasons: Enum.uniq(reasons), error: error, kernels: kernels}
    end

    # A doctest stops at its first difference. So it is run again, with the accepted values printed
    # as documented, until each of its examples has been compared.
    defp verify(tests, name, accepted) do
      error = printing(accepted, fn -> failure(tests, name) end)

      case {error && excuse(name, error), error} do
        {nil, _} ->
          {[], error}

        {reason, %{left: found, right: wanted}} when is_binary(found) ->
          refute is_map_key(accepted, found)
          {reasons, error} = verify(tests, name, Map.put(accepted, found, wanted))
          {[reason | reasons], error}

        {reason, _} ->
          {[reason], nil}
      end
    end

    defp printing(replacements, work) when replacements == %{}, do: work.()

    defp printing(replacements, work) do
      usual = Inspect.Opts.default_inspect_fun()

      Inspect.Opts.default_inspect_fun(fn term, options ->
        replacements[inspect(term, inspect_fun: usual)] || usual.(term, options)
      end)

      try do
        work.()
      after
        Inspect.Opts.default_inspect_fun(usual)
      end
    end

    defp failure(tests, name) do
      apply(tests, name, [%{}])
      nil
    rescue
      error -> error
    end

    defp excuse(name, %ExUnit.AssertionError{message: message, doctest: source})
         when is_binary(source) and message == @nothing_raised do
      compiled? = Nx.Defn.default_options()[:compiler] != Nx.Defn.Evaluator

      if compiled? and "#{name}" =~ "triangular_solve" and source =~ "singular" do
        assert_raise RuntimeError, ~r/the matrix is singular/, &Offhand.sync/0
        "expect an error from the call, not from the first read"
      end
    end

    defp excuse(name, %ExUnit.AssertionError{left: found, right: wanted})
         when is_binary(found) and is_binary(wanted) do
      {reason, tolerance} =
        cond do
          # The exact inverse has 4 where this has 4.0000577.
          "#{name}" =~ "pinv" ->
            {"expect the error of Nx's own SVD", 2.0e-5}

          "#{name}" =~ "LinAlg" ->
            {"round differently in a long computation", 1.0e-5}

          "#{name}" =~ "erf_inv" and wanted =~ "f64" ->
            {"expect Nx's 7-digit approximation in f64", 1.0e-7}

          wanted =~ ~r/f64|c128/ ->
            {"differ in the last bits of an f64", 1.0e-15}

          true ->
            {"differ in the last bits of an f32", 5.0e-7}
        end

      scale = wanted |> floats() |> Enum.map(&abs/1) |> Enum.max(fn -> 0 end)
      close? = Enum.zip_with(floats(found), floats(wanted), &(abs(&1 - &2) <= tolerance * scale))

      cond do
        layout(found) != layout(wanted) -> nil
        Enum.all?(close?) -> reason
        "#{name}" =~ "eigh" and same_plane?(found, wanted) -> "expect one basis of an eigenspace"
        true -> nil
      end
    end

    defp excuse(_name, _error), do: nil

    # Two orthonormal bases of 3 dimensions, whose last two columns span the same plane.
    defp same_plane?(found, wanted) do
      with [[_, _, _, _, _, _, _, _, _], _] = both <- [floats(found), floats(wanted)] do
        [x, y] = for numbers <- both, do: Nx.reshape(Nx.tensor(numbers), {3, 3})
        first? = Nx.all_close(x[[.., 0]], y[[.., 0]], atol: 1.0e-5)
        orthonormal? = Nx.all_close(Nx.dot(x, [0], x, [0]), Nx.eye(3), atol: 1.0e-5)
        Nx.to_number(Nx.logical_and(first?, orthonormal?)) == 1
      else
        _ -> false
      end
    end

    defp number, do: ~r/-?\d+\.\d+(?:e-?\d+)?/

    defp floats(text),
      do: for([number] <- Regex.scan(number(), text), do: String.to_float(number))

    defp layout(text), do: text |> String.replace(number(), "") |> String.replace("+", "")
  end
end
