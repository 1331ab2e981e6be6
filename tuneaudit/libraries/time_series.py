"""Operations that read neighbouring rows: lags, windows, fills, filters and decompositions."""

CALLS = {
    "numpy": {
        "filter (f: data, *, axis)": "gradient",
        "filter fills (x: index, xp, fp: data)": "interp",
        "filter series convolves (a: data, v, mode='full')": "convolve",
        "shift (a: data, shift: periods, axis)": "roll",
        "filter trailing (a: data, axis)": "cumsum nancumsum",
    },
    "numpy.fft": {"filter (a: data, n, axis)": "ifft irfft"},
    "numpy.lib.stride_tricks": {"windows (x: data)": "sliding_window_view"},
    "scipy.signal": {
        "filter (x: data, *, axis)": "savgol_filter hilbert",
        "filter (data, axis)": "detrend",
        "filter (volume: data)": "medfilt",
        "filter (im: data)": "wiener",
        "filter (b, a, x: data, axis)": "filtfilt",
        "filter (sos, x: data, axis)": "sosfiltfilt",
        "filter trailing (b, a, x: data, axis)": "lfilter",
        "filter trailing (sos, x: data, axis)": "sosfilt",
        "filter convolves (in1: data, in2, mode='full')": "fftconvolve oaconvolve",
    },
    "scipy.ndimage": {
        "filter (input: data, sigma, axis)": "gaussian_filter1d",
        "filter (input: data, size, axis, *, origin); unless origin": (
            "uniform_filter1d maximum_filter1d minimum_filter1d"
        ),
        "filter (input: data, *, origin); unless origin": "median_filter uniform_filter",
        "filter (input: data)": "gaussian_filter",
    },
    "statsmodels.tsa.api": {
        "filter series (x: data, *, two_sided=True); unless two_sided=False": "seasonal_decompose",
        "filter series": "STL",
    },
    "statsmodels.tsa.seasonal": {"filter series": "MSTL"},
    "statsmodels.tsa.filters.api": {"filter series": "hpfilter bkfilter cffilter"},
    "statsmodels.nonparametric.api": {"filter series": "lowess"},
    "pandas.api.indexers": {"object": "FixedForwardWindowIndexer"},
    "pywt": {"filter (data, *, axis)": "wavedec dwt swt"},
    "skimage.restoration": {"filter (image: data)": "denoise_wavelet"},
    "mne": {"windows apart (raw: data)": "make_fixed_length_epochs"},
    "librosa.util": {"windows (x: data)": "frame"},
    "vmdpy": {"filter series (f: data)": "VMD"},
    "keras.utils": {
        "windows (data)": "timeseries_dataset_from_array",
    },
}


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Methods of frames, columns and column expressions.
SHIFTS = _names("shift")
DIFFERENCES = _names("diff pct_change")
WINDOWS = _names("rolling expanding ewm")
"""These give an object whose next method is taken over each window."""
WINDOW_STATISTICS = _names(
    "rolling_mean rolling_sum rolling_min rolling_max rolling_std rolling_var rolling_median "
    "rolling_quantile rolling_skew rolling_map"
)
CUMULATIVE = _names(
    "cumsum cumprod cummax cummin cum_sum cum_prod cum_max cum_min ewm_mean ewm_std ewm_var"
)
FORWARD_FILLS = _names("ffill pad forward forward_fill")
"""As the name of a method, or as the value of its `method` or `strategy`."""
BACKWARD_FILLS = _names("bfill backfill backward backward_fill")
INTERPOLATIONS = _names("interpolate interpolate_by")
RESAMPLINGS = _names("resample group_by_dynamic")
FORWARD_JOINS = _names("forward nearest")
"""The directions in which an as-of join may match a later row."""
FORWARD_WINDOWS = _names("FixedForwardWindowIndexer")
OPEN_AT_THE_END = _names("left neither none")
"""The values of `closed` under which a window leaves out its own row."""
INDICATOR_PACKAGES = _names("talib ta pandas_ta")
"""Packages whose functions compute trailing windows of prices."""
