// The routine `LinearAlgebra`, as calls of cuSOLVER and cuBLAS. Each job has a form for one matrix, and most
// one for a batch of small ones.
#include "backends/cuda/libraries/cusolver.hpp"

#include <cctype>
#include <functional>

#include "backends/cuda/libraries/library_handle.hpp"
#include "runtime/device/matrix_batch.hpp"

namespace offhand::backends::cuda {
namespace {

using Job = runtime::LinearAlgebra::Job;
using runtime::Region;

// The libraries' enumerations.
constexpr int lower_part = 0;
constexpr int upper_part = 1;
constexpr int plain = 0;
constexpr int transpose = 1;
constexpr int conjugate_transpose = 2;
constexpr int from_left = 0;

/// From this order, an SVD by the polar decomposition beats one by bidiagonalisation.
constexpr int shortest_polar = 32;

class Cusolver final : public runtime::Library {
 public:
  Cusolver(std::unique_ptr<LibraryHandle> solver, std::unique_ptr<LibraryHandle> blas, runtime::Queue& queue)
      : solver(std::move(solver)), blas(std::move(blas)), queue(queue) {
    for (const Settings& each : settings_)
      this->solver->call_alone("linalg", std::string("Create") + each.kind, each.handle);
  }

  ~Cusolver() override {
    solver->context().clean_up([&] {
      for (const Settings& each : settings_)
        solver->call_alone("linalg", std::string("Destroy") + each.kind, *each.handle);
    });
  }

  const char* name() const override { return "cuSOLVER"; }
  std::unique_ptr<runtime::Handler> prepare(const runtime::ExternalCall& call) override;

  std::unique_ptr<LibraryHandle> solver;
  std::unique_ptr<LibraryHandle> blas;
  runtime::Queue& queue;
  // Each as it is made, with the default tolerances.
  void* general = nullptr;
  void* jacobi_eigh = nullptr;
  void* jacobi_svd = nullptr;

 private:
  struct Settings {
    const char* kind;
    void** handle;
  };
  std::array<Settings, 3> settings_ = {
      {{"Params", &general}, {"SyevjInfo", &jacobi_eigh}, {"GesvdjInfo", &jacobi_svd}}};
};

/// Sizes the workspace as it is made, and then runs a body for each matrix, or for the whole batch.
class SolverCalls final : public runtime::Handler {
 public:
  SolverCalls(Cusolver& library, const runtime::ExternalCall& call)
      : library_(library), batch_(call), m_(batch_.rows), n_(batch_.columns) {
    const Job job = batch_.routine.job;
    const int longest = job == Job::qr || (job == Job::lu && m_ != n_) ? 0
                        : batch_.routine.is_spectral()                 ? runtime::longest_for_batched_jacobi
                                                                       : runtime::longest_batched;
    // In the batched forms, an index into all the matrices must fit in an int.
    const std::int64_t widest =
        std::max(n_, job == Job::solve || job == Job::triangular ? batch_.columns_of(1) : m_);
    const bool is_batched = m_ <= longest && batch_.count > m_ / 64 + 1;
    at_once_ = is_batched ? std::clamp<std::int64_t>((1 << 28) / (m_ * widest), 1,
                                                     std::min<std::int64_t>(batch_.count, 1 << 16))
                          : 1;
    unused_status_ = layout_.add(at_once_ * sizeof(int));
    switch (job) {
      case Job::lu:
      case Job::solve: prepare_lu(is_batched); break;
      case Job::cholesky: prepare_cholesky(is_batched); break;
      case Job::triangular: prepare_triangular(is_batched); break;
      case Job::qr: prepare_qr(); break;
      case Job::eigh: prepare_eigh(is_batched); break;
      default: prepare_svd(is_batched);
    }
  }

  std::size_t workspace_bytes() const override { return layout_.bytes(); }
  std::string describe() const override { return batch_.describe(); }

  std::int64_t run(std::span<const Region> arrays, Region workspace) override {
    workspace_ = workspace;
    for (std::int64_t first = 0; first < batch_.count; first += at_once_) {
      count_ = static_cast<int>(std::min(at_once_, batch_.count - first));
      for (std::size_t at = 0; at < arrays.size(); ++at)
        arrays_[at] = arrays[at].part(first * batch_.bytes_of(at), count_ * batch_.bytes_of(at));
      body_();
    }
    return ceil_divide(batch_.count, at_once_);
  }

 private:
  /// A part of the workspace that a function asked for, in elements.
  struct Work {
    std::size_t offset = 0;
    int count = 0;
  };

  std::string typed(const char* real, const char* complex = nullptr) const {
    std::string name = batch_.typed(real, complex);
    name[0] = static_cast<char>(std::toupper(name[0]));
    return name;
  }

  template <class... Arguments>
  void solver(const std::string& function, Arguments... arguments) const {
    library_.solver->call("linalg", function, arguments...);
  }
  template <class... Arguments>
  void blas(const std::string& function, Arguments... arguments) const {
    library_.blas->call("linalg", function, arguments...);
  }

  Work add_work(int count) {
    return {layout_.add(static_cast<std::size_t>(count) * size_of(batch_.dtype)), count};
  }

  template <class... Arguments>
  Work ask(const std::string& function, Arguments... arguments) {
    int count = 0;
    solver(function + "_bufferSize", arguments..., &count);
    return add_work(count);
  }

  std::size_t add_matrices() { return layout_.add(at_once_ * batch_.bytes_of(0)); }
  std::size_t add_pointers() { return layout_.add(at_once_ * sizeof(Address)); }
  Address array(std::size_t which) const { return arrays_[which].address; }
  Address room(std::size_t offset) const { return workspace_.address + offset; }

  /// These give the copy's address.
  Address copy_into(std::size_t to, std::size_t from) const {
    const std::size_t bytes = std::min(arrays_[to].bytes, arrays_[from].bytes);
    library_.queue.copy(arrays_[to].part(0, bytes), arrays_[from].part(0, bytes));
    return array(to);
  }
  Address copy_operand(std::size_t offset) const {
    library_.queue.copy(workspace_.part(offset, arrays_[0].bytes), arrays_[0]);
    return room(offset);
  }

  /// Uploads the address of each matrix, for a batched form.
  Address pointers(std::size_t offset, Address first, std::size_t like) const {
    std::vector<Address> all(count_);
    for (std::size_t at = 0; at < all.size(); ++at) all[at] = first + at * batch_.bytes_of(like);
    library_.queue.upload(workspace_.part(offset, all.size() * sizeof(Address)), all.data());
    return room(offset);
  }

  void prepare_lu(bool is_batched) {
    const bool solves = batch_.routine.job == Job::solve;
    const std::size_t copy = solves ? add_matrices() : 0;
    const std::size_t own_swaps = solves ? layout_.add(at_once_ * n_ * sizeof(int)) : 0;
    const std::size_t matrices = add_pointers();
    const std::size_t sides = add_pointers();
    const Work work = is_batched ? Work{} : ask(typed("getrf"), m_, n_, Address{}, m_);
    body_ = [=, this] {
      const Address a = solves ? copy_operand(copy) : copy_into(1, 0);
      const Address swaps = solves ? room(own_swaps) : array(2);
      const Address status = solves ? array(3) : room(unused_status_);
      if (is_batched) {
        blas(typed("getrfBatched"), n_, pointers(matrices, a, 0), n_, swaps, status, count_);
        int on_host = 0;
        if (solves)
          blas(typed("getrsBatched"), plain, n_, batch_.columns_of(1), room(matrices), n_, swaps,
               pointers(sides, copy_into(2, 1), 1), n_, &on_host, count_);
        return;
      }
      solver(typed("getrf"), m_, n_, a, m_, room(work.offset), swaps, status);
      if (solves)
        solver(typed("getrs"), plain, n_, batch_.columns_of(1), a, n_, swaps, copy_into(2, 1), n_,
               room(unused_status_));
    };
  }

  void prepare_cholesky(bool is_batched) {
    const std::size_t matrices = add_pointers();
    const Work work = is_batched ? Work{} : ask(typed("potrf"), lower_part, n_, Address{}, n_);
    body_ = [=, this] {
      const Address a = copy_into(1, 0);
      if (is_batched)
        return solver(typed("potrfBatched"), lower_part, n_, pointers(matrices, a, 0), n_, array(2), count_);
      solver(typed("potrf"), lower_part, n_, a, n_, room(work.offset), work.count, array(2));
    };
  }

  void prepare_triangular(bool is_batched) {
    const std::size_t matrices = add_pointers();
    const std::size_t sides = add_pointers();
    body_ = [=, this] {
      const runtime::LinearAlgebra& routine = batch_.routine;
      const auto solve = [&](const char* function, Address a, Address b, auto... count) {
        blas(typed(function), from_left, routine.is_lower ? lower_part : upper_part,
             routine.is_transposed ? transpose : plain, int{routine.has_unit_diagonal}, n_,
             batch_.columns_of(1), one_of(batch_.dtype), a, n_, b, n_, count...);
      };
      const Address b = copy_into(2, 1);
      is_batched ? solve("trsmBatched", pointers(matrices, array(0), 0), pointers(sides, b, 1), count_)
                 : solve("trsm_v2", array(0), b);
    };
  }

  void prepare_qr() {
    const int q_columns = batch_.wants_vectors() ? batch_.columns_of(3) : 0;
    const Work work = ask(typed("geqrf"), m_, n_, Address{}, m_);
    const Work q_work =
        q_columns > 0 ? ask(typed("orgqr", "ungqr"), m_, q_columns, batch_.order, Address{}, m_, Address{})
                      : Work{};
    body_ = [=, this] {
      solver(typed("geqrf"), m_, n_, copy_into(1, 0), m_, array(2), room(work.offset), work.count,
             room(unused_status_));
      if (q_columns == 0) return;
      if (q_columns > n_) library_.queue.zero(arrays_[3]);
      solver(typed("orgqr", "ungqr"), m_, q_columns, batch_.order, copy_into(3, 1), m_, array(2),
             room(q_work.offset), q_work.count, room(unused_status_));
    };
  }

  void prepare_eigh(bool is_batched) {
    const int vectors = batch_.wants_vectors() ? 1 : 0;
    const std::size_t copy = vectors != 0 ? 0 : add_matrices();
    const std::string function = is_batched ? typed("syevjBatched", "heevjBatched") : typed("syevd", "heevd");
    int count = 0;
    const auto size = [&](auto... last) {
      solver(function + "_bufferSize", vectors, lower_part, n_, Address{}, n_, Address{}, &count, last...);
    };
    is_batched ? size(library_.jacobi_eigh, static_cast<int>(at_once_)) : size();
    body_ = [=, this, work = add_work(count)] {
      const Address a = vectors != 0 ? copy_into(3, 0) : copy_operand(copy);
      const auto solve = [&](auto... last) {
        solver(function, vectors, lower_part, n_, a, n_, array(2), room(work.offset), work.count, array(1),
               last...);
      };
      is_batched ? solve(library_.jacobi_eigh, count_) : solve();
    };
  }

  void prepare_svd(bool is_batched) {
    const std::size_t copy = add_matrices();
    const int vectors = batch_.wants_vectors() ? 1 : 0;
    if (is_batched) {
      // It wants room for the vectors even if it is to find none.
      const std::size_t spare_u = vectors != 0 ? 0 : layout_.add(at_once_ * m_ * m_ * size_of(batch_.dtype));
      const std::size_t spare_v = vectors != 0 ? 0 : add_matrices();
      int count = 0;
      solver(typed("gesvdjBatched_bufferSize"), vectors, m_, n_, Address{}, m_, Address{}, Address{}, m_,
             Address{}, n_, &count, library_.jacobi_svd, static_cast<int>(at_once_));
      body_ = [=, this, work = add_work(count)] {
        solver(typed("gesvdjBatched"), vectors, m_, n_, copy_operand(copy), m_, array(2),
               vectors != 0 ? array(3) : room(spare_u), m_, vectors != 0 ? array(4) : room(spare_v), n_,
               room(work.offset), work.count, array(1), library_.jacobi_svd, count_);
      };
      return;
    }
    const std::function<bool()> polar = n_ >= shortest_polar ? prepare_polar_svd(copy) : nullptr;
    const Work work = ask(typed("gesvd"), m_, n_);
    const std::size_t reals = add_work(5 * n_).offset;
    const std::size_t adjoint = vectors != 0 ? layout_.add(batch_.bytes_of(4)) : 0;
    body_ = [=, this] {
      if (polar && polar()) return;
      const signed char part = vectors == 0 ? 'N' : batch_.columns_of(3) == m_ ? 'A' : 'S';
      solver(typed("gesvd"), part, part, m_, n_, copy_operand(copy), m_, array(2), array(3), m_,
             room(adjoint), n_, room(work.offset), work.count, room(reals), array(1));
      if (vectors == 0) return;
      blas(typed("geam"), conjugate_transpose, conjugate_transpose, n_, n_, one_of(batch_.dtype),
           room(adjoint), n_, zero_of_any_type(), room(adjoint), n_, array(4), n_);
    };
  }

  /// It gives false for a matrix that is nearly singular, which the solver perturbs, spoiling the result, or
  /// refuses.
  std::function<bool()> prepare_polar_svd(std::size_t copy) {
    const bool wants_vectors = batch_.wants_vectors();
    const std::size_t spare_u = wants_vectors ? 0 : add_matrices();
    const std::size_t spare_v = wants_vectors ? 0 : add_matrices();
    const auto call = [=, this](const char* function, Address a, auto... last) {
      const int type = data_type_of(batch_.dtype);
      const std::int64_t m = m_;
      const std::int64_t n = n_;
      const int is_reduced = wants_vectors && batch_.columns_of(3) == m_ ? 0 : 1;
      solver(function, library_.general, 1, is_reduced, m, n, type, a, m,
             data_type_of(real_type(batch_.dtype)), array(2), type, wants_vectors ? array(3) : room(spare_u),
             m, type, wants_vectors ? array(4) : room(spare_v), n, type, last...);
    };
    std::size_t on_device = 0;
    std::size_t on_host = 0;
    call("Xgesvdp_bufferSize", Address{}, &on_device, &on_host);
    return [=, this, work = layout_.add(on_device)] {
      std::vector<std::byte> host_work(on_host);
      double perturbation = 0;
      try {
        call("Xgesvdp", copy_operand(copy), room(work), on_device, host_work.data(), on_host, array(1),
             &perturbation);
      } catch (const DeviceError&) {
        return false;  // If it is the device that has failed, the other solver says so.
      }
      int status = 0;
      library_.queue.download(&status, arrays_[1]);
      return status == 0 && perturbation == 0;
    };
  }

  Cusolver& library_;
  runtime::MatrixBatch batch_;
  int m_;
  int n_;
  std::int64_t at_once_ = 1;
  runtime::WorkspaceLayout layout_;
  std::size_t unused_status_ = 0;
  std::function<void()> body_;

  // What the body works on now.
  int count_ = 0;
  std::array<Region, 5> arrays_;
  Region workspace_;
};

std::unique_ptr<runtime::Handler> Cusolver::prepare(const runtime::ExternalCall& call) {
  return std::make_unique<SolverCalls>(*this, call);
}

}  // namespace

std::unique_ptr<runtime::Library> open_cusolver(const std::shared_ptr<Context>& context, StreamHandle stream,
                                                runtime::Queue& queue) {
  constexpr const char* loss = "linalg uses slower generated kernels, and the host for eigenproblems";
  auto solver = LibraryHandle::open(LibraryHandle::Which::cusolver, context, stream, loss);
  auto blas = solver ? LibraryHandle::open(LibraryHandle::Which::cublas, context, stream, loss) : nullptr;
  return blas ? std::make_unique<Cusolver>(std::move(solver), std::move(blas), queue) : nullptr;
}

}  // namespace offhand::backends::cuda
