-- Prices of European call and put options.
local gpu = require "gpu"

-- Standard normal distribution function (Abramowitz and Stegun, formula 26.2.17).
local function normal_cdf(x)
  local t = 1 / (1 + 0.2316419 * math.abs(x))
  local poly = t * (0.31938153 + t * (-0.356563782 + t * (1.781477937
    + t * (-1.821255978 + t * 1.330274429))))
  local tail = 0.39894228 * math.exp(-0.5 * x * x) * poly
  return x > 0 and 1 - tail or tail
end

local function black_scholes(rate, vol, spot, strike, years, call, put)
  local i = gpu.index()
  local s, k, t = spot[i], strike[i], years[i]
  local spread = vol * math.sqrt(t)
  local d1 = (math.log(s / k) + (rate + 0.5 * vol * vol) * t) / spread
  local n1, n2 = normal_cdf(d1), normal_cdf(d1 - spread)
  local present = k * math.exp(-rate * t)
  call[i] = s * n1 - present * n2
  put[i] = present * (1 - n2) - s * (1 - n1)
end

return black_scholes, function(_, ...) return {}, ... end
