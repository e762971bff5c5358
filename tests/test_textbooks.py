"""Lines of Dalgaard's and Faraway's books, retyped. The printouts are R's."""

import pandas as pd
import pytest

import rstyle as r


def test_expected_counts_print_as_the_matrix_or_vector_that_was_given():
    counts = pd.DataFrame([[10, 200], [30, 160]], ["a", "b"], ["u", "v"])
    assert repr(r.chisq_test(counts).expected) == "   u   v\na 21 189\nb 19 171"
    for counts in ({"a": 10, "b": 30}, r.table(["a"] * 10 + ["b"] * 30)):
        assert repr(r.chisq_test(counts).expected).split("\n") == [" a  b ", "20 20 "]


def test_adjusted_p_values_print_as_a_vector():
    assert repr(r.p_adjust([0.01, 0.02, 0.03], "fdr")) == "[1] 0.03 0.03 0.03"


def test_the_headings_of_car_end_in_a_space():
    fit = r.lm("dist ~ speed", r.data("cars"))
    assert "Score Test \nVariance formula: ~ fitted.values \n" in repr(r.ncvTest(fit))
    assert "to Normality \n" in repr(r.summary(r.powerTransform(fit)))


def test_aggregate_keeps_the_name_of_a_grouping_column():
    plants = r.data("PlantGrowth")
    assert list(r.aggregate(plants[["weight"]], plants["group"], r.mean)) == ["group", "weight"]
    assert r.aggregate(plants[["weight"]], [plants["group"]], r.mean).columns[0] == "Group.1"


def test_the_hint_for_a_summarys_coef_leads_to_its_table():
    fit = r.lm("dist ~ speed", r.data("cars"))
    assert repr(r.summary(fit).coef).endswith("summary(fit).coef() or coef(summary(fit)).")
    assert repr(fit.coef).endswith("write fit.coef() or coef(fit).")


def test_words_as_symbols_show_their_first_letters():
    def shapes(pch):
        ax = r.plot([1, 2], [1, 2], pch=pch)
        ax.figure.canvas.draw()
        return bytes(ax.figure.canvas.buffer_rgba())

    assert shapes(["Abused", "NotAbused"]) == shapes(["A", "N"]) != shapes(["A", "B"])


def test_a_barplot_of_a_factor_points_to_table():
    with pytest.raises(r.RStyleError, match=r"write barplot\(table\(x\)\)"):
        r.barplot(r.data("PlantGrowth")["group"])


def test_a_plot_does_not_offer_its_graphical_parameters_as_all_its_arguments():
    with pytest.raises(r.RStyleError, match="Its graphical parameters are 'main'"):
        r.stripchart([1, 2, 3], vert=True)
