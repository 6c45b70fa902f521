-- A script for the example game that launches nothing.
return function() end
