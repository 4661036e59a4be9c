from .backtest import Backtest as Backtest
from .model import ForecastModel as ForecastModel
from .model import fit_forecast as fit_forecast
