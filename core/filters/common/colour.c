#include "filters/common/colour.h"

#include "base/text.h"
#include "kernels/common/curve.h"

/* The names of CSS, with ImageMagick's two grays. */
static const char NAMES[] =
    " aliceblue#f0f8ff antiquewhite#faebd7 aqua#00ffff aquamarine#7fffd4 azure#f0ffff beige#f5f5dc"
    " bisque#ffe4c4 black#000000 blanchedalmond#ffebcd blue#0000ff blueviolet#8a2be2 brown#a52a2a"
    " burlywood#deb887 cadetblue#5f9ea0 chartreuse#7fff00 chocolate#d2691e coral#ff7f50"
    " cornflowerblue#6495ed cornsilk#fff8dc crimson#dc143c cyan#00ffff darkblue#00008b"
    " darkcyan#008b8b darkgoldenrod#b8860b darkgray#a9a9a9 darkgreen#006400 darkgrey#a9a9a9"
    " darkkhaki#bdb76b darkmagenta#8b008b darkolivegreen#556b2f darkorange#ff8c00"
    " darkorchid#9932cc darkred#8b0000 darksalmon#e9967a darkseagreen#8fbc8f darkslateblue#483d8b"
    " darkslategray#2f4f4f darkslategrey#2f4f4f darkturquoise#00ced1 darkviolet#9400d3"
    " deeppink#ff1493 deepskyblue#00bfff dimgray#696969 dimgrey#696969 dodgerblue#1e90ff"
    " firebrick#b22222 floralwhite#fffaf0 forestgreen#228b22 fuchsia#ff00ff gainsboro#dcdcdc"
    " ghostwhite#f8f8ff gold#ffd700 goldenrod#daa520 gray#7e7e7e green#008000 grey#bebebe"
    " honeydew#f0fff0 hotpink#ff69b4 indianred#cd5c5c indigo#4b0082 ivory#fffff0 khaki#f0e68c"
    " lavender#e6e6fa lavenderblush#fff0f5 lawngreen#7cfc00 lemonchiffon#fffacd lightblue#add8e6"
    " lightcoral#f08080 lightcyan#e0ffff lightgoldenrodyellow#fafad2 lightgray#d3d3d3"
    " lightgreen#90ee90 lightgrey#d3d3d3 lightpink#ffb6c1 lightsalmon#ffa07a lightseagreen#20b2aa"
    " lightskyblue#87cefa lightslategray#778899 lightslategrey#778899 lightsteelblue#b0c4de"
    " lightyellow#ffffe0 lime#00ff00 limegreen#32cd32 linen#faf0e6 magenta#ff00ff maroon#800000"
    " mediumaquamarine#66cdaa mediumblue#0000cd mediumorchid#ba55d3 mediumpurple#9370db"
    " mediumseagreen#3cb371 mediumslateblue#7b68ee mediumspringgreen#00fa9a mediumturquoise#48d1cc"
    " mediumvioletred#c71585 midnightblue#191970 mintcream#f5fffa mistyrose#ffe4e1 moccasin#ffe4b5"
    " navajowhite#ffdead navy#000080 oldlace#fdf5e6 olive#808000 olivedrab#6b8e23 orange#ffa500"
    " orangered#ff4500 orchid#da70d6 palegoldenrod#eee8aa palegreen#98fb98 paleturquoise#afeeee"
    " palevioletred#db7093 papayawhip#ffefd5 peachpuff#ffdab9 peru#cd853f pink#ffc0cb plum#dda0dd"
    " powderblue#b0e0e6 purple#800080 red#ff0000 rosybrown#bc8f8f royalblue#4169e1"
    " saddlebrown#8b4513 salmon#fa8072 sandybrown#f4a460 seagreen#2e8b57 seashell#fff5ee"
    " sienna#a0522d silver#c0c0c0 skyblue#87ceeb slateblue#6a5acd slategray#708090"
    " slategrey#708090 snow#fffafa springgreen#00ff7f steelblue#4682b4 tan#d2b48c teal#008080"
    " thistle#d8bfd8 tomato#ff6347 turquoise#40e0d0 violet#ee82ee wheat#f5deb3 white#ffffff"
    " whitesmoke#f5f5f5 yellow#ffff00 yellowgreen#9acd32 none#0000 transparent#0000";

/* Three or four channels, of one, two or four digits each. */
static gboolean read_hex(const char *digits, size_t length, double *values)
{
    const size_t channels = length % 3 == 0 ? 3 : 4, each = length / channels;
    if (length % channels != 0 || (each != 1 && each != 2 && each != 4) ||
        strspn(digits, "0123456789abcdef") != length)
        return FALSE;
    for (size_t c = 0; c < channels; c++) {
        int value = 0;
        for (size_t i = 0; i < each; i++)
            value = 16 * value + g_ascii_xdigit_value(*digits++);
        values[c] = value / (double)((1 << 4 * each) - 1);
    }
    return TRUE;
}

/* What follows the bracket of rgb() or gray(): levels or percentages, and then perhaps alpha. */
static gboolean read_numbers(const char *text, int colours, double *values)
{
    int count = 0;
    for (gboolean more = TRUE; more && count <= colours; count++) {
        double value;
        if (!(text = gpubox_number_scan(text, &value)))
            return FALSE;
        value /= *text == '%' ? 100 : count < colours ? 255 : 1;
        text += *text == '%';
        if (value < 0 || value > 1)
            return FALSE;
        values[count < colours ? count : 3] = value;
        more = *text == ',';
        text += more;
    }
    if (colours == 1)
        values[1] = values[2] = values[0];
    return count >= colours && g_str_equal(text, ")");
}

static gboolean read_plain(const char *text, double *values)
{
    if (*text == '#')
        return read_hex(text + 1, strlen(text + 1), values);
    if (g_regex_match_simple("^(s?rgb|gray)a?\\(", text, 0, 0))
        return read_numbers(strchr(text, '(') + 1, *text == 'g' ? 1 : 3, values);
    if (g_regex_match_simple("^gr[ae]y(100|[1-9]?[0-9])$", text, 0, 0)) {
        const double percent = g_ascii_strtod(text + strlen("gray"), NULL);
        values[0] = values[1] = values[2] = floor(percent * 2.55 + 0.5) / 255;
        return TRUE;
    }
    g_autofree char *key = g_strconcat(" ", text, "#", NULL);
    const char *found = strchr(text, '#') ? NULL : strstr(NAMES, key);
    return found && read_hex(found + strlen(key), strcspn(found + strlen(key), " "), values);
}

gboolean gpubox_colour_parse(const char *text, GpuboxColour *colour, GError **error)
{
    g_autoptr(GString) plain = g_string_ascii_down(g_string_new(text));
    g_string_replace(plain, " ", "", 0);
    double values[] = {0, 0, 0, 1};
    if (!read_plain(plain->str, values))
        return gpubox_fail(error, GPUBOX_ERROR_CHAIN,
                           _("expected a colour, such as white, none, #ff8000 or rgb(255,128,0)"));
    *colour = (GpuboxColour){{values[0], values[1], values[2]}, values[3]};
    return TRUE;
}

void gpubox_colour_to_pixel(const GpuboxColour *colour, const GpuboxFormat *format, gboolean linear,
                            float *pixel)
{
    const double *rgb = colour->rgb, top = MAX(MAX(rgb[0], rgb[1]), rgb[2]);
    const GpuboxModel model = format->model;
    const float range = gpubox_format_range(format);
    const int colours = format->channels - (format->alpha ? 1 : 0);
    for (int c = 0; c < colours; c++) {
        /* For inks, it is the share of the light that each lets through. */
        double light = model == GPUBOX_MODEL_RGB ? rgb[c] : (rgb[0] + rgb[1] + rgb[2]) / 3;
        if (model == GPUBOX_MODEL_CMYK)
            light = c == 3 ? top : top > 0 ? rgb[c] / top : 1;
        if (linear)
            light = gpubox_srgb_decode((float)light);
        pixel[c] = (float)(range * (model == GPUBOX_MODEL_CMYK ? 1 - light : light));
    }
    if (format->alpha)
        pixel[colours] = (float)(range * colour->alpha);
}
