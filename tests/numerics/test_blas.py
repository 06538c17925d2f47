from threadpoolctl import ThreadpoolController

from trynext.numerics.threads import one_blas_thread


def test_overlapping_users_leave_the_threads_as_they_were():
    blas = ThreadpoolController().select(user_api="blas")

    def threads():
        return min(library["num_threads"] for library in blas.info())

    with blas.limit(limits=2):
        before, first, second = threads(), one_blas_thread(), one_blas_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert threads() == 1
        second.__exit__(None, None, None)
        assert threads() == before
