# Writes labelled.*, which test_labelled_files.py reads. Run it in this folder.
library(haven)
d <- data.frame(
  income = structure(c(1.5, NA, 3, 7), label = "Income, in €"),
  town = c("Öl", "a", "a", "b"),
  day = as.Date(c("2024-02-29", NA, "1959-12-31", "2000-01-01")),
  moment = as.POSIXct("2024-07-01 12:30:15", tz = "UTC") + 0:3
)
write_sas(d, "labelled.sas7bdat")
write_xpt(d, "labelled.xpt")
d$party <- labelled(c(2, 1, tagged_na("a"), 2), c(Whig = 1, Tory = 2, Refused = tagged_na("a")))
write_dta(d, "labelled.dta")
d$party <- labelled_spss(c(2, 1, 9, 2), c(Whig = 1, Tory = 2, Refused = 9), na_values = 9)
write_sav(d, "labelled.sav")
write_sav(d, "labelled.zsav", compress = "zsav")
