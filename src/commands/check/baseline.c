#include "check.h"

#include "commands/compare/read.h"
#include "commands/report/report.h"
#include "results/csv_read.h"

static bool read_report(const char *folder, struct table *baseline)
{
    struct page page;
    struct headlines headlines = {0};
    bool ok = report_read(&(struct report){experiments, .experiment_count = experiment_count},
                          folder, &page) &&
              headlines_find(&page, &headlines);
    for (size_t i = 0; ok && i < MEASURED_CHECKS && table_add_row(baseline); i++) {
        table_put_row(baseline, headlines.device_rows, 0);
        table_put_text(baseline, COL(check), health_checks[i].name);
        table_put(baseline, COL(value),
                  figures_get(&headlines.figures, "%s", health_checks[i].key).value);
    }
    headlines_free(&headlines);
    page_free(&page);
    return ok && error_none();
}

bool baseline_read(const char *path, struct table *baseline)
{
    if (recordings_is_folder(path))
        return read_report(path, baseline);
    return csv_read_file(path, baseline) &&
           (table_count(baseline, 0, COL(kind), "check") > 0 ||
            failure(STATUS_FAILED,
                    "%.1024s holds no check; give the CSV file of one, or the folder of a report",
                    path));
}

static bool find_by(const struct table *baseline, const char *column, const char *text,
                    const struct device_info *info, double figures[MEASURED_CHECKS])
{
    bool is_found = false;
    for (size_t i = 0; i < MEASURED_CHECKS; i++) {
        figures[i] = NAN;
        for (size_t row = 0; row < baseline->row_count; row++)
            if (row_has(baseline, row, COL(check), health_checks[i].name) &&
                row_has(baseline, row, column, text) &&
                table_number(baseline, row, COL(sm_count)) == info->sm_count &&
                table_number(baseline, row, COL(value)) > 0)
                figures[i] = table_number(baseline, row, COL(value));
        is_found |= !isnan(figures[i]);
    }
    return is_found;
}

bool baseline_find(const struct table *baseline, const struct device_info *info,
                   double figures[MEASURED_CHECKS])
{
    return find_by(baseline, COL(uuid), info->uuid, info, figures) ||
           find_by(baseline, COL(device), info->name, info, figures);
}
